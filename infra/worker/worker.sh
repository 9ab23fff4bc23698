#!/bin/sh
# A Drover worker. It registers, fetches parameters, runs a benchmark, and then keeps the prover
# running and Drover informed until it is told to stop, when it destroys its own instance.
#
# One loop does everything: `supervise` looks after the current step and `talk` speaks to Drover.
# Neither waits for the other to succeed, so an outage does not stop the proofs. Every report can
# be repeated, so catching up after a restart is no different from reporting the first time.
#
# It needs Linux with curl, flock and setsid. docs/worker.md describes every variable.
set -u

configure() {
  [ -n "${DROVER_WORKER_URL:-}" ] || die "Set DROVER_WORKER_URL to Drover's port for workers."
  [ -z "${MIN_RATE:-}" ] || is_number "$MIN_RATE" || die "MIN_RATE must be a number: $MIN_RATE"
  grep -qs '^# A Drover worker' "$0" || die "Save worker.sh to a file and run that, not a pipe."
  for program in curl flock setsid timeout; do
    command -v "$program" >/dev/null || die "$program is not installed."
  done

  : "${WORKER_TICK_S:=1}" "${WORKER_HEARTBEAT_S:=30}" "${WORKER_RETRY_S:=10}"
  : "${WORKER_CUT_OFF_S:=7200}" "${WORKER_READY_TIMEOUT_S:=300}"
  : "${WORKER_MAX_FAILURES:=5}" "${WORKER_STABLE_S:=1800}"

  WORKER_SCRIPT=$(readlink -f "$0")
  WORKER_LABEL=${VAST_CONTAINERLABEL:-${CONTAINER_ID:+C.$CONTAINER_ID}}
  WORKER_LABEL=$(printf %s "${WORKER_LABEL:-$(uname -n)}" | tr -c 'A-Za-z0-9._-' _)
  WORKER_STATE=${WORKER_DIR:-${HOME:-/root}/.drover-worker}/$WORKER_LABEL
  export WORKER_SCRIPT WORKER_LABEL WORKER_STATE

  # What a step can read, it can print into its log.
  token=${DROVER_TOKEN:-} instance_key=${CONTAINER_API_KEY:-}
  unset DROVER_TOKEN CONTAINER_API_KEY

  # Curio's steps would make no sense around another prover.
  [ -n "${WORKER_PROVER_CMD:-}" ] || use_curio
  : "${WORKER_PARAMS_CMD:=true}" "${WORKER_READY_CMD:=true}" "${WORKER_CORDON_SETTLE_S:=0}"
  [ -n "${WORKER_BENCH_CMD:-}" ] || die "Set WORKER_BENCH_CMD to a command that prints the rate."

  for value in "$WORKER_HEARTBEAT_S" "$WORKER_RETRY_S" "$WORKER_CUT_OFF_S" "$WORKER_STABLE_S" \
    "$WORKER_READY_TIMEOUT_S" "$WORKER_MAX_FAILURES" "$WORKER_CORDON_SETTLE_S"; do
    is_whole "$value" || die "The WORKER_ intervals and counts are whole numbers, not $value."
  done
}

main() {
  configure
  (umask 077 && mkdir -p "$WORKER_STATE/logs") || die "Set WORKER_DIR to a writable folder."
  # Descriptor 9 keeps a second worker out. Descriptor 8 tells the steps that this one lives.
  exec 9>"$WORKER_STATE/lock" 8>"$WORKER_STATE/alive"
  flock -w "$WORKER_RETRY_S" 9 || die "A worker is already running in $WORKER_STATE."
  flock 8

  read_clock
  step='' step_pid='' next_start=0 failures=0 restarts=0 exit_code='' gave_up_at=''
  ready=false cordoned_at='' reported='' next_talk=0 last_contact=$now last_busy=$now
  if is_saved uuid; then reported=registered; fi
  log "Starting as $WORKER_LABEL."

  while :; do
    read_clock
    supervise
    if [ "$now" -ge "$next_talk" ]; then talk; fi
    sleep "$WORKER_TICK_S" 8>&- 9>&-
  done
}

# The steps: parameters, benchmark, prover.

supervise() {
  [ -z "$step_pid" ] || kill -0 "$step_pid" 2>/dev/null || step_ended
  if [ -z "$step_pid$gave_up_at" ] && [ "$now" -ge "$next_start" ] && is_saved uuid; then
    start_next_step
  fi
}

start_next_step() {
  if ! is_saved params; then
    start_step params "$WORKER_PARAMS_CMD" logs/params
  elif ! is_saved rate; then
    rm -f "$WORKER_STATE/bench.out"
    start_step bench "$WORKER_BENCH_CMD" bench.out
  elif is_saved passed && ! is_saved draining; then
    start_step prover "$WORKER_PROVER_CMD" logs/prover
  fi
}

# A step gets a process group of its own, so that nothing it started can keep the GPU after it has
# ended. A watcher in that group ends it if this worker dies.
start_step() { # NAME COMMAND STDOUT
  step=$1 started_at=$now last_ready=$now
  log "Starting the $step step."
  # shellcheck disable=SC2016 # The inner shell expands these.
  setsid sh -c '(flock -s "$WORKER_STATE/alive" true; kill -s KILL 0) & exec sh -c "$0" 9>&-' "$2" \
    </dev/null >>"$WORKER_STATE/$3" 2>>"$WORKER_STATE/logs/$step" 8>&- &
  step_pid=$!
}

kill_step() {
  [ -z "$step_pid" ] || kill -s KILL -- "$step_pid" "-$step_pid" 2>/dev/null
}

step_ended() {
  wait "$step_pid" 2>/dev/null
  code=$?
  kill -s KILL -- "-$step_pid" 2>/dev/null
  step_pid='' next_talk=0
  case $step in
    params) if [ "$code" = 0 ]; then step_succeeded params; else step_failed; fi ;;
    bench) bench_ended ;;
    prover) prover_ended ;;
  esac
}

bench_ended() {
  cat "$WORKER_STATE/bench.out" >>"$WORKER_STATE/logs/bench"
  rate=$(awk 'NF { last = $0 } END { print last }' "$WORKER_STATE/bench.out" | tr -d ' \r')
  if [ "$code" = 0 ] && is_number "$rate"; then
    log "The benchmark measured $rate proofs an hour."
    step_succeeded rate "$rate"
  else
    [ "$code" != 0 ] || log "The benchmark's last line is not a number."
    step_failed
  fi
}

prover_ended() {
  exit_code=$code ready=false cordoned_at=''
  if [ $((now - started_at)) -ge "$WORKER_STABLE_S" ]; then failures=0; fi
  step_failed
  [ -n "$gave_up_at" ] || restarts=$((restarts + 1))
}

step_succeeded() { # NAME [VALUE]
  save "$@"
  failures=0
}

step_failed() {
  failures=$((failures + 1)) next_start=$((now + WORKER_RETRY_S))
  log "The $step step ended with exit code $code: failure $failures of $WORKER_MAX_FAILURES."
  [ "$failures" -ge "$WORKER_MAX_FAILURES" ] || return 0
  log "Giving up."
  gave_up_at=$now
}

# Looking at the prover, and cordoning it.

observe() {
  ready=false busy=false
  [ -n "$step_pid" ] && [ "$step" = prover ] || return 0

  if probe "$WORKER_READY_CMD" >/dev/null; then
    ready=true last_ready=$now
    follow_directive
  elif [ $((now - last_ready)) -ge "$WORKER_READY_TIMEOUT_S" ]; then
    log "The prover has not answered for $WORKER_READY_TIMEOUT_S s. Killing it."
    kill_step
  fi

  probe "${WORKER_BUSY_CMD:-exit 2}" >/dev/null
  case $? in
    0) busy=true last_busy=$now ;;
    1) ;;
    *) busy=null && gpu_is_working && last_busy=$now ;;
  esac
}

follow_directive() {
  if is_saved draining; then
    [ -z "$cordoned_at" ] && [ -n "${WORKER_CORDON_CMD:-}" ] || return 0
    # Saved first: even a command that fails may have taken effect.
    save cordoned
    probe "$WORKER_CORDON_CMD" >>"$WORKER_STATE/logs/prover" 2>&1 || return 0
    read_clock
    cordoned_at=$now
    log "Cordoned."
  elif is_saved cordoned; then
    cordoned_at=''
    probe "${WORKER_UNCORDON_CMD:-true}" >>"$WORKER_STATE/logs/prover" 2>&1 || return 0
    forget cordoned
    log "Uncordoned."
  fi
}

takes_no_work() {
  is_saved draining || return 1
  # A draining worker does not restart its prover, which is as good as a cordon.
  [ -n "$step_pid" ] || return 0
  [ -n "$cordoned_at" ] && [ $((now - cordoned_at)) -ge "$WORKER_CORDON_SETTLE_S" ]
}

probe() {
  timeout -s KILL 20 sh -c "$1" </dev/null 8>&- 9>&-
}

# Talking to Drover.

talk() {
  observe
  pause=$WORKER_HEARTBEAT_S
  catch_up
  if [ -n "$reported" ]; then
    # Giving up gets this machine destroyed, so the evidence leaves first, unless it cannot.
    gave_up=false
    if ship_logs || [ $((now - ${gave_up_at:-now})) -gt $((6 * WORKER_RETRY_S)) ]; then
      gave_up=$(boolean test -n "$gave_up_at")
    fi
    heartbeat
  fi
  next_talk=$((now + pause))

  if [ $((now - last_contact)) -ge "$WORKER_CUT_OFF_S" ] &&
    [ $((now - last_busy)) -ge "$WORKER_CUT_OFF_S" ]; then
    retire "Cut off from Drover and idle for $WORKER_CUT_OFF_S s."
  fi
}

# Reports, in order, each step that is done here and that Drover has yet to acknowledge.
catch_up() {
  if [ -z "$reported" ]; then
    post /register "{\"label\":\"$WORKER_LABEL\"${MIN_RATE:+,\"min_rate\":$MIN_RATE}}" uuid || return
    is_saved runner_id || save runner_id "$(field runner_id)"
    save uuid "$(field uuid)"
    acknowledged registered
  fi
  uuid="\"uuid\":\"$(saved uuid)\""
  if [ "$reported" = registered ] && is_saved params; then
    post /param-done "{$uuid}" ok || return
    acknowledged params_done
  fi
  if [ "$reported" = params_done ] && is_saved rate; then
    post /bench-done "{$uuid,\"rate\":$(saved rate)}" passed || return
    [ "$(field passed)" = true ] || retire "Drover did not pass the benchmark."
    save passed
    acknowledged bench_done
  fi
  if [ "$reported" = bench_done ] && "$ready"; then
    post /running "{$uuid}" ok || return
    acknowledged running
  fi
}

acknowledged() {
  reported=$1
  log "Drover knows this worker as $1."
}

heartbeat() {
  vitals="$uuid,\"prover_up\":$ready,\"busy\":$busy,\"gave_up\":$gave_up"
  vitals="$vitals,\"cordoned\":$(boolean takes_no_work),\"host\":$(host_report)"
  if ! post /heartbeat "{$vitals$(prover_status)}" directive; then
    # A status that Drover cannot take must not make a healthy worker look dead.
    case $status in 400 | 413) post /heartbeat "{$vitals}" directive ;; *) false ;; esac || return
  fi
  last_contact=$now

  case $(field directive) in
    stop) retire "Drover told this worker to stop." ;;
    drain) is_saved draining || { log "Draining." && save draining && pause=0; } ;;
    run) ! is_saved draining || { log "Taken back." && forget draining && pause=0; } ;;
  esac
}

prover_status() {
  "$ready" || return 0
  json=$(probe "${WORKER_STATUS_CMD:-true}" 2>/dev/null | head -c 100000)
  done_count=$(field total_completed "$json")
  if is_whole "$done_count"; then printf ',"proofs_done":%s' "$done_count"; fi
  case $json in '{'*'}') printf ',"cuzk":%s' "$json" ;; esac
}

# Succeeds only if the reply holds FIELD, since a proxy's error page can come with a 200.
post() { # PATH JSON FIELD
  printf %s "$2" >"$WORKER_STATE/request"
  call_drover "$1" -H 'Content-Type: application/json'
  case $status in
    2??) [ -z "$(field "$3")" ] || return 0 ;;
    404) reported='' ;;
    409) [ "$(field code)" != killed ] || retire "Drover has killed this instance." ;;
  esac
  log "$1 failed with status $status: $(printf %.200s "$reply" | tr '\n' ' ')"
  pause=$(retry_pause)
  return 1
}

call_drover() { # PATH CURL_OPTION...
  path=$1 && shift
  http "$token" --data-binary "@$WORKER_STATE/request" "$@" "${DROVER_WORKER_URL%/}$path"
}

# Sets `status` (000 if there was no whole answer) and `reply`. The key goes in through a pipe,
# because every user of the machine can read a command line.
http() { # KEY CURL_OPTION...
  key=$1 && shift
  : >"$WORKER_STATE/headers"
  if reply=$(printf '%s\n' "${key:+Authorization: Bearer $key}" |
    curl -sS --max-time 20 -H @- -D "$WORKER_STATE/headers" -w '%{http_code}' "$@" 2>&1); then
    status=${reply#"${reply%???}"} reply=${reply%???}
  else
    status=000
  fi
} 8>&- 9>&-

# A long Retry-After is cut short: Drover takes ten minutes of silence for a death.
retry_pause() {
  awk -v pause="$WORKER_RETRY_S" 'tolower($1) == "retry-after:" && $2 + 0 > pause { pause = $2 + 0 }
    END { print int(pause > 120 ? 120 : pause) }' "$WORKER_STATE/headers"
}

retire() { # REASON
  log "$1"
  kill_step
  step_pid=''
  if is_saved uuid; then ship_logs; fi
  if [ -z "$instance_key" ] || [ -z "${CONTAINER_ID:-}" ]; then
    forget uuid runner_id rate passed draining
    log "Stopped. Without CONTAINER_ID and CONTAINER_API_KEY, no instance can be destroyed from here."
    exit 0
  fi
  until destroy_instance; do
    log "vast.ai did not destroy this instance (status $status). Trying again."
    sleep "$(retry_pause)"
  done
  log "vast.ai is destroying this instance."
  exit 0
}

# A bare 404 can be a refused key, and a 200 can be a refusal too.
destroy_instance() {
  http "$instance_key" -X DELETE "${VAST_URL:-https://console.vast.ai}/api/v0/instances/$CONTAINER_ID/"
  case "$(field success) $(field error)" in
    'true '* | *' not_found' | *' no_such_instance') return 0 ;;
    *) return 1 ;;
  esac
}

# Logs. Each step appends to a file, and the worker remembers how much of each has been sent.

CHUNK_BYTES=200000   # Drover takes 256 KiB at a time.
BACKLOG_BYTES=800000 # Of a flood, the newest lines say the most.
FILE_BYTES=20000000

log() {
  printf '%s %s\n' "$(date -u +%FT%TZ)" "$1" | tee -a "$WORKER_STATE/logs/worker"
}

ship_logs() {
  shipping=true
  for source in params bench prover worker; do
    file=$WORKER_STATE/logs/$source
    [ -f "$file" ] || continue
    trim_log "$file"
    if "$shipping"; then ship_log "$file" || shipping=false; fi
  done
  "$shipping"
}

ship_log() { # FILE
  size=$(wc -c <"$1") sent=$(saved "sent_$source")
  [ "${sent:=0}" -le "$size" ] || sent=0
  [ $((size - sent)) -le $BACKLOG_BYTES ] || sent=$((size - BACKLOG_BYTES))

  while [ "$sent" -lt "$size" ]; do
    next_chunk "$1" >"$WORKER_STATE/lines"
    [ -s "$WORKER_STATE/lines" ] || break
    masked "$WORKER_STATE/lines" >"$WORKER_STATE/request" || return
    call_drover /api/log-push -H 'Content-Type: text/plain' \
      -H "X-Instance-UUID: $(saved uuid)" -H "X-Log-Source: $source"
    case $status in 2??) ;; *) return 1 ;; esac
    sent=$((sent + $(wc -c <"$WORKER_STATE/lines")))
    save "sent_$source" "$sent"
  done
}

# Keeps only what is still to be sent. It is done in place, since the step has the file open.
trim_log() { # FILE
  [ "$(wc -c <"$1")" -gt $FILE_BYTES ] || return 0
  sent=$(saved "sent_$source")
  tail -c "+$((${sent:-0} + 1))" "$1" | tail -c $BACKLOG_BYTES >"$WORKER_STATE/chunk"
  : >"$1"
  cat "$WORKER_STATE/chunk" >>"$1"
  forget "sent_$source"
}

# Whole lines. A line's beginning waits for its end, unless it is huge or its writer is gone.
next_chunk() { # FILE
  chunk=$WORKER_STATE/chunk
  tail -c "+$((sent + 1))" "$1" 2>/dev/null | head -c $CHUNK_BYTES >"$chunk"
  lines=$(wc -l <"$chunk")
  if [ "$lines" -gt 0 ]; then
    head -n "$lines" "$chunk"
  elif [ -z "$step_pid" ] || [ "$source" != "$step" ] || [ $((size - sent)) -ge $CHUNK_BYTES ]; then
    cat "$chunk"
  fi
}

# Drover's gateway may not know this worker's variables, so their values are hidden here. Longer
# ones go first, since one may hold another. Very short ones turn up in any text by chance.
masked() { # FILE
  { cat "$1" && echo; } | DROVER_TOKEN=$token CONTAINER_API_KEY=$instance_key LC_ALL=C awk '
    function is_secret(name) {
      if (index("," ENVIRON["WORKER_MASK"] ",", "," name ",")) return 1
      name = toupper(name)
      return name ~ /PASS|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|API_INFO/ && name !~ /(FILE|DIR|PATH)$/
    }
    function remember(value,  at) {
      for (at = ++count; at > 1 && length(secrets[at - 1]) < length(value); at--)
        secrets[at] = secrets[at - 1]
      secrets[at] = value
    }
    function without(secret, text,  head, at) {
      for (head = ""; (at = index(text, secret)); text = substr(text, at + length(secret)))
        head = head substr(text, 1, at - 1) "[secret]"
      return head text
    }
    BEGIN {
      for (name in ENVIRON) if (is_secret(name))
        for (n = split(ENVIRON[name], lines, "\n"); n > 0; n--)
          if (length(lines[n]) >= 6) remember(lines[n])
    }
    {
      text = $0
      for (n = 1; n <= count; n++) text = without(secrets[n], text)
      printf "%s%s", (NR > 1 ? "\n" : ""), text
    }'
}

# The host's figures. Whatever cannot be read is null.

host_report() {
  printf '{"gpus":[%s],' "$(gpu_report)"
  df -Pk "$WORKER_STATE" | awk 'NR == 2 {
    printf "\"disk_total_gb\":%d,\"disk_free_gb\":%d,", $2 * 1.024e-6, $4 * 1.024e-6 }'
  printf '"mem_limit_bytes":%s,"mem_used_bytes":%s,"oom_kills":%s,' \
    "$(or_null "$(memory_limit)")" \
    "$(or_null "$(cgroup memory.current memory.usage_in_bytes)")" \
    "$(or_null "$(cgroup memory.events memory.oom_control | sed -n 's/^oom_kill //p')")"
  printf '"prover_restarts":%s,"prover_exit_code":%s}' "$restarts" "${exit_code:-null}"
}

gpu_report() {
  gpus utilization.gpu,temperature.gpu,memory.used,memory.total | awk -F ', *' '
    function figure(text) { return text ~ /^[0-9]+$/ ? text : "null" }
    NF == 4 { printf "%s{\"util\":%s,\"temp\":%s,\"mem_used_mb\":%s,\"mem_total_mb\":%s}",
      (count++ ? "," : ""), figure($1), figure($2), figure($3), figure($4) }'
}

gpu_is_working() {
  gpus utilization.gpu | grep -q '^[1-9]'
}

gpus() { # FIELDS
  command -v nvidia-smi >/dev/null && probe "nvidia-smi --query-gpu=$1 --format=csv,noheader,nounits" 2>/dev/null
}

cgroup() { # V2_FILE V1_FILE
  root=${WORKER_CGROUP_DIR:-/sys/fs/cgroup}
  cat "$root/$1" 2>/dev/null || cat "$root/memory/$2" 2>/dev/null
}

# No limit reads "max" in cgroup v2, and as a number of 19 digits in v1.
memory_limit() {
  cgroup memory.max memory.limit_in_bytes | grep -Ex '[0-9]{1,18}'
}

# The default steps, for Curio and cuzk. Each runs as `sh worker.sh curio_STEP`.

use_curio() {
  own="sh \"\$WORKER_SCRIPT\""
  : "${WORKER_PARAMS_CMD:=$own curio_params}" "${WORKER_BENCH_CMD:=$own curio_bench}"
  : "${WORKER_PROVER_CMD:=$own curio_prover}" "${WORKER_READY_CMD:=$own curio_ready}"
  : "${WORKER_STATUS_CMD:=$own curio_status}" "${WORKER_BUSY_CMD:=$own curio_busy}"
  : "${WORKER_CORDON_CMD:=$own curio_cordon}" "${WORKER_UNCORDON_CMD:=$own curio_uncordon}"
  # A node can go on claiming tasks for 30 s after it is cordoned.
  : "${WORKER_CORDON_SETTLE_S:=35}"
}

# Curio knows a node by its address, and containers on different hosts often have the same one.
# So the address is made from the instance's id, which is never reused.
configure_curio() {
  id=${CONTAINER_ID:-$(saved runner_id)}
  : "${CURIO_LISTEN:=127.$((1 + id / 65536 % 128)).$((id / 256 % 256)).$((id % 256)):$((12300 + id / 8388608))}"
  : "${FIL_PROOFS_PARAMETER_CACHE:=/var/tmp/filecoin-proof-parameters}"
  : "${CUZK_BENCH_C1:=/data/32gbench/c1.json}" "${CUZK_STATUS_LISTEN:=127.0.0.1:9821}"
  CURIO_NODE_NAME=${CURIO_NODE_NAME:+$CURIO_NODE_NAME-}$WORKER_LABEL
  export CURIO_LISTEN CURIO_NODE_NAME FIL_PROOFS_PARAMETER_CACHE
}

# The benchmark's input comes first, so that its absence shows before an hour has been paid for.
curio_params() {
  if [ ! -f "$CUZK_BENCH_C1" ]; then
    [ -n "${CUZK_BENCH_C1_URL:-}" ] || die "There is no $CUZK_BENCH_C1. Set CUZK_BENCH_C1_URL."
    curl -fsSL --create-dirs -o "$CUZK_BENCH_C1.part" "$CUZK_BENCH_C1_URL" || return
    mv "$CUZK_BENCH_C1.part" "$CUZK_BENCH_C1"
  fi
  curio fetch-params 32GiB
}

# The first proof also loads the parameters, so it is not timed.
curio_bench() {
  start_cuzk >&2
  cuzk-bench batch --type porep --c1 "$CUZK_BENCH_C1" --count 1 >&2 || return
  summary=$(cuzk-bench batch --type porep --c1 "$CUZK_BENCH_C1" --count 12 --concurrency 4) || return
  echo "$summary" >&2
  echo "$summary" | awk '/^throughput:/ { print $2 * 60 }'
}

# Curio claims tasks without asking cuzk, and would burn their retries. So they stand and fall together.
curio_prover() {
  start_cuzk
  curio run &
  curio_pid=$!
  while kill -0 "$cuzk_pid" && kill -0 "$curio_pid"; do sleep "${WORKER_TICK_S:-1}"; done 2>/dev/null
  if kill -0 "$cuzk_pid" 2>/dev/null; then wait "$curio_pid"; else wait "$cuzk_pid"; fi
}

start_cuzk() {
  cat >"$WORKER_STATE/cuzk.toml" <<EOF
[daemon]
listen = "127.0.0.1:9820"
status_listen = "$CUZK_STATUS_LISTEN"
[srs]
param_cache = "$FIL_PROOFS_PARAMETER_CACHE"
[memory]
total_budget = "$(cuzk_budget_gib)GiB"
EOF
  cuzk --config "$WORKER_STATE/cuzk.toml" &
  cuzk_pid=$!
  until curio_status >/dev/null 2>&1; do
    kill -0 "$cuzk_pid" 2>/dev/null || { wait "$cuzk_pid"; exit $(($? ? $? : 1)); }
    sleep "${WORKER_TICK_S:-1}"
  done
}

# Left alone, cuzk budgets for all of the host's memory and is killed for it. 10 GiB is for Curio.
cuzk_budget_gib() {
  awk -v limit="$(memory_limit)" '/^MemTotal:/ { bytes = $2 * 1024
    if (limit != "" && limit + 0 < bytes) bytes = limit
    gib = int(bytes / 2 ^ 30) - 10; print (gib > 1 ? gib : 1) }' /proc/meminfo
}

curio_status() { get_local "$CUZK_STATUS_LISTEN/status"; }
curio_ready() { curio_status && get_local "$CURIO_LISTEN/debug/metrics"; }
curio_cordon() { curio cli --machine "$CURIO_LISTEN" cordon; }
curio_uncordon() { curio cli --machine "$CURIO_LISTEN" uncordon; }

# Curio holds a proof before cuzk sees it and after, so it is the one to ask. Only proofs count:
# a background task can run for ever, cordon or not.
curio_busy() {
  metrics=$(get_local "$CURIO_LISTEN/debug/metrics") || return 2
  echo "$metrics" | grep -Eq '^curio_harmonytask_active_tasks\{.*"(PoRep|UpdateProve|PSProve)".*\} [1-9]'
}

get_local() { curl -fsS --noproxy '*' --max-time 5 "http://$1"; }

# Small things.

# What is saved outlives a restart of the container. The rename makes it all or nothing.
save() { printf %s "${2:-}" >"$WORKER_STATE/saving" && mv "$WORKER_STATE/saving" "$WORKER_STATE/$1"; }
saved() { cat "$WORKER_STATE/$1" 2>/dev/null; }
is_saved() { [ -e "$WORKER_STATE/$1" ]; }
forget() { (cd "$WORKER_STATE" && rm -f "$@"); }

# A word or number from JSON: by default, from the last reply.
field() { # NAME [JSON]
  printf '%s\n' "${2-$reply}" | sed -n "s/.*\"$1\" *: *\"\{0,1\}\([A-Za-z0-9_-]*\).*/\1/p"
}

# Uptime, because a host's wall clock can jump by hours.
read_clock() { IFS=. read -r now _ </proc/uptime; }

is_whole() { case $1 in '' | *[!0-9]* | 0?*) return 1 ;; esac }
is_number() { printf '%s\n' "$1" | grep -Eqx '(0|[1-9][0-9]*)(\.[0-9]+)?'; }
or_null() { if is_whole "$1"; then echo "$1"; else echo null; fi; }
boolean() { if "$@"; then echo true; else echo false; fi; }
die() { echo "$1" >&2 && exit 2; }

case ${1:-} in
  '') main ;;
  curio_*) configure_curio && "$1" ;;
  *) die "Usage: sh worker.sh" ;;
esac
