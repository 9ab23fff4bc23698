#!/bin/sh
# A Drover worker. It registers, fetches parameters, runs a benchmark, and then keeps the prover
# running and Drover informed until it is told to stop, when it destroys its own instance. In
# dispatch mode the prover is cuzk, and the worker brings it Drover's jobs.
#
# One loop does everything: `supervise` looks after the current step and `talk` speaks to Drover.
# Neither waits for the other to succeed, so an outage does not stop the proofs. Every report can
# be repeated, so catching up after a restart is no different from reporting the first time.
#
# It needs Linux with curl, coreutils and util-linux. Its variables are in docs/how-to/workers.md.
set -u

# A step's exit codes for failures that are not the machine's, as in sysexits.h.
UNREACHABLE=69
MISCONFIGURED=78

configure() {
  [ -n "${DROVER_WORKER_URL:-}" ] || die "Set DROVER_WORKER_URL to Drover's port for workers."
  grep -qs '^# A Drover worker' "$0" || die "Save worker.sh to a file and run that, not a pipe."

  : "${WORKER_TICK_S:=1}" "${WORKER_HEARTBEAT_S:=30}" "${WORKER_RETRY_S:=10}"
  : "${WORKER_CUT_OFF_S:=7200}" "${WORKER_READY_TIMEOUT_S:=300}"
  : "${WORKER_MAX_FAILURES:=5}" "${WORKER_STABLE_S:=1800}"

  WORKER_SCRIPT=$(readlink -f "$0")
  WORKER_LABEL=${VAST_CONTAINERLABEL:-${CONTAINER_ID:+C.$CONTAINER_ID}}
  WORKER_LABEL=$(printf %s "${WORKER_LABEL:-$(uname -n)}" | tr -c 'A-Za-z0-9._-' _)
  WORKER_STATE=${WORKER_DIR:-${HOME:-/root}/.drover-worker}/$WORKER_LABEL
  export WORKER_SCRIPT WORKER_LABEL WORKER_STATE WORKER_TICK_S WORKER_RETRY_S
  scratch=$WORKER_STATE

  # What a step can read, it can print into its log.
  token=${DROVER_TOKEN:-} instance_key=${CONTAINER_API_KEY:-}
  unset DROVER_TOKEN CONTAINER_API_KEY

  [ -z "${MIN_RATE:-}" ] || is_number "$MIN_RATE" || refuse "MIN_RATE must be a number: $MIN_RATE"
  for program in curl flock setsid timeout; do
    command -v "$program" >/dev/null || refuse "$program is not installed."
  done
  [ -z "${WORKER_PROVER_CMD:-}" ] || : "${WORKER_MODE:=custom}"
  case ${WORKER_MODE:=dispatch} in
    dispatch) use_cuzk ;;
    custom) [ -n "${WORKER_PROVER_CMD:-}" ] || refuse "A custom worker needs WORKER_PROVER_CMD." ;;
    *) refuse "WORKER_MODE is dispatch or custom, not $WORKER_MODE." ;;
  esac
  : "${WORKER_PARAMS_CMD:=true}" "${WORKER_READY_CMD:=true}" "${WORKER_CORDON_SETTLE_S:=0}"
  [ -n "${WORKER_BENCH_CMD:-}" ] || refuse "Set WORKER_BENCH_CMD to a command that prints the rate."

  for value in "$WORKER_HEARTBEAT_S" "$WORKER_RETRY_S" "$WORKER_CUT_OFF_S" "$WORKER_STABLE_S" \
    "$WORKER_READY_TIMEOUT_S" "$WORKER_MAX_FAILURES" "$WORKER_CORDON_SETTLE_S"; do
    is_whole "$value" || refuse "The WORKER_ intervals and counts are whole numbers, not $value."
  done
}

# A rental bills until Drover hears that it cannot start, and silence would count against its machine.
refuse() { # REASON
  if [ -n "${CONTAINER_ID:-}" ] && scratch=$(mktemp -d); then
    for wait_s in 0 2 4 8 16 32 64; do sleep "$wait_s" && report_refusal "$1" && break; done
  fi
  die "$1"
}

report_refusal() { # REASON
  WORKER_STATE=$scratch step_pid='' jobs_pid=''
  mkdir -p "$scratch/logs"
  post /register "{\"label\":\"$WORKER_LABEL\"}" uuid || return
  save uuid "$(field uuid)"
  log "$1" >/dev/null
  ship_logs
  vitals='"prover_up":false,"gave_up":true,"blocked_by":"configuration"'
  post /heartbeat "{\"uuid\":\"$(saved uuid)\",$vitals}" directive
}

main() {
  configure
  (umask 077 && mkdir -p "$WORKER_STATE/logs") || refuse "Set WORKER_DIR to a writable folder."
  # Descriptor 9 keeps a second worker out. Descriptor 8 tells the steps that this one lives.
  exec 9>"$WORKER_STATE/lock" 8>"$WORKER_STATE/alive"
  flock -w "$WORKER_RETRY_S" 9 || die "A worker is already running in $WORKER_STATE."
  flock 8

  read_clock
  step='' step_pid='' jobs_pid='' next_start=0 failures=0 restarts=0 exit_code='' gave_up_at=''
  ready=false cordoned_at='' reported='' next_talk=0 last_contact=$now last_busy=$now
  blocked_by='' outage_ends=0 outage_s=$((30 * WORKER_RETRY_S))
  if is_saved uuid; then reported=registered; fi
  # These were about a prover that died with the last run.
  forget hung had_job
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
  # A step that has lasted is past whatever stopped its last try.
  [ -z "$step_pid" ] || [ $((now - started_at)) -le "$outage_s" ] || blocked_by=''
  if [ -z "$step_pid$gave_up_at" ] && [ "$now" -ge "$next_start" ] && is_saved uuid; then
    start_next_step
  fi
  if [ "$WORKER_MODE" = dispatch ]; then supervise_jobs; fi
}

# Only the part that takes jobs is given the token.
supervise_jobs() {
  if is_saved hung; then
    forget hung
    log "A job ran out of time. cuzk cannot cancel one, so it is restarted."
    kill_step
  fi
  [ "$reported" = running ] || return 0
  [ -z "$jobs_pid" ] || ! kill -0 "$jobs_pid" 2>/dev/null || return 0
  kill_group "$jobs_pid"
  export DROVER_TOKEN="$token"
  start_group "$own cuzk_jobs" logs/jobs logs/jobs
  jobs_pid=$!
  unset DROVER_TOKEN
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

start_step() { # NAME COMMAND STDOUT
  step=$1 step_command=$2 started_at=$now last_ready=$now
  logged_before=$(: >>"$WORKER_STATE/logs/$step" && wc -c <"$WORKER_STATE/logs/$step")
  log "Starting the $step step."
  start_group "$2" "$3" "logs/$step"
  step_pid=$!
}

# A command gets a process group of its own, so that nothing it started can keep the GPU after it
# has ended. A watcher in that group ends it if this worker dies.
start_group() { # COMMAND STDOUT STDERR
  # shellcheck disable=SC2016 # The inner shell expands these.
  setsid sh -c '(flock -s "$WORKER_STATE/alive" true; kill -s KILL 0) & exec sh -c "$0" 9>&-' "$1" \
    </dev/null >>"$WORKER_STATE/$2" 2>>"$WORKER_STATE/$3" 8>&- &
}

kill_group() { [ -z "$1" ] || kill -s KILL -- "$1" "-$1" 2>/dev/null; }
kill_step() { kill_group "$step_pid"; }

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
  # An input can crash cuzk. Only Drover can tell, by how other machines do with that job.
  if [ $((now - started_at)) -ge "$WORKER_STABLE_S" ] || is_saved had_job; then failures=0; fi
  forget had_job
  step_failed
  [ -n "$gave_up_at" ] || restarts=$((restarts + 1))
}

step_succeeded() { # NAME [VALUE]
  save "$@"
  failures=0 blocked_by=''
}

step_failed() {
  next_start=$((now + WORKER_RETRY_S))
  [ "$blocked_by" = network ] || outage_ends=$((now + outage_s))
  blocked_by=$(outside_cause)
  if [ "$blocked_by" = network ] && [ "$now" -lt "$outage_ends" ]; then
    log "The $step step ended with exit code $code: it cannot reach a server, and tries again."
    return
  fi
  failures=$((failures + 1))
  log "The $step step ended with exit code $code: failure $failures of $WORKER_MAX_FAILURES."
  [ "$failures" -ge "$WORKER_MAX_FAILURES" ] || return 0
  log "Giving up."
  gave_up_at=$now
}

# Prints why the step failed, if the machine is not the cause. 126 and 127 are the shell's own.
outside_cause() {
  case $code in
    "$UNREACHABLE") echo network ;;
    "$MISCONFIGURED" | 126 | 127) echo configuration ;;
    # The steps in this file say it by their exit code. They may also fail to reach a crashed cuzk.
    *) case $step_command in *WORKER_SCRIPT*) ;; *) cause_in_last_words ;; esac ;;
  esac
}

cause_in_last_words() {
  tail -c "+$((logged_before + 1))" "$WORKER_STATE/logs/$step" | tail -n 3 | awk '
    { $0 = tolower($0) }
    /localhost|127\.0\.0\.1|\[::1\]|\.sock/ { next }
    /connection (refused|reset|timed out)|(failed to|could not|couldn.t) (connect|resolve)/ ||
      /no route to host|network is unreachable|no such host|i\/o timeout/ ||
      /returned error: (5|408|429)/ { cause = "network" }
    /authentication failed|returned error: 40[0-4]/ { cause = "configuration" }
    END { print cause }'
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
  # The dispatcher lends it nothing.
  [ "$WORKER_MODE" = custom ] || return 0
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

  # A machine that cannot destroy its instance saves nothing by stopping.
  if [ -n "$instance_key" ] && [ $((now - last_contact)) -ge "$WORKER_CUT_OFF_S" ] &&
    [ $((now - last_busy)) -ge "$WORKER_CUT_OFF_S" ]; then
    retire "Cut off from Drover and idle for $WORKER_CUT_OFF_S s."
  fi
}

# Reports, in order, each step that is done here and that Drover has yet to acknowledge.
catch_up() {
  if [ -z "$reported" ]; then
    post /register "{\"label\":\"$WORKER_LABEL\"${MIN_RATE:+,\"min_rate\":$MIN_RATE}${jobs_offer:-}}" uuid || return
    is_saved runner_id || save runner_id "$(field runner_id)"
    case $reply in *porep,snap*) kinds='porep snap' ;; *) kinds=porep ;; esac
    [ "$WORKER_MODE" = custom ] || [ "$kinds" = "$(saved kinds)" ] || forget params
    save kinds "$kinds"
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
  "$ready" || vitals="$vitals${blocked_by:+,\"blocked_by\":\"$blocked_by\"}"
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
  if [ "$WORKER_MODE" = custom ] && is_whole "$done_count"; then
    printf ',"proofs_done":%s' "$done_count"
  fi
  case $json in '{'*'}') printf ',"cuzk":%s' "$json" ;; esac
}

# Succeeds only if the reply holds FIELD, since a proxy's error page can come with a 200.
post() { # PATH JSON FIELD
  printf %s "$2" >"$scratch/request"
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
  http "$token" --data-binary "@$scratch/request" "$@" "${DROVER_WORKER_URL%/}$path"
}

# Sets `status` (000 if there was no whole answer) and `reply`. The key goes in through a pipe,
# because every user of the machine can read a command line.
http() { # KEY CURL_OPTION...
  key=$1 && shift
  : >"$scratch/headers"
  if reply=$(printf '%s\n' "${key:+Authorization: Bearer $key}" |
    curl -sS --max-time 20 -H @- -D "$scratch/headers" -w '%{http_code}' "$@" 2>&1); then
    status=${reply#"${reply%???}"} reply=${reply%???}
  else
    status=000
  fi
} 8>&- 9>&-

# A long Retry-After is cut short: Drover takes ten minutes of silence for a death.
retry_pause() {
  awk -v pause="$WORKER_RETRY_S" 'tolower($1) == "retry-after:" && $2 + 0 > pause { pause = $2 + 0 }
    END { print int(pause > 120 ? 120 : pause) }' "$scratch/headers"
}

retire() { # REASON
  log "$1"
  kill_group "$jobs_pid"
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
  for source in params bench prover jobs worker; do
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
    masked "$WORKER_STATE/lines" >"$scratch/request" || return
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
      if (index(named ",", "," name ",")) return 1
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
      for (name in ENVIRON) if (name ~ /^WORKER_MASK(_[0-9]+)?$/) named = named "," ENVIRON[name]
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

# No limit reads "max" in cgroup v2, and as a number of 19 digits in v1. Past a soft limit a process
# is throttled, or the host's watchdog kills it, so the lower one counts.
memory_limit() {
  { cgroup memory.max memory.limit_in_bytes; echo; cgroup memory.high memory.soft_limit_in_bytes; } |
    grep -Ex '[1-9][0-9]{0,17}' | sort -n | head -n 1
}

# Dispatch mode. Each of its steps runs as `sh worker.sh cuzk_STEP`.

PUBLIC_FILES=https://pub-08ae819c828244bdbe5f615fd8c5e144.r2.dev
POREP=v28-stacked-proof-of-replication-merkletree-poseidon_hasher-8-8-0-sha256_hasher-82a357d2f2ca81dc61bb45f4a762807aedee1b0a53fd6c4e77b46a01bfef7820
SNAP=v28-empty-sector-update-merkletree-poseidon_hasher-8-8-0-3b7f44a9362e3985369454947bc94022e118211e49fd672d52bec1cbfd599d18
# The kind, the file, its IPFS id, and the first 32 digits of its BLAKE2b digest.
PARAMETERS="porep $POREP.vk Qmf93EMrADXAK6CyiSfE8xx45fkMfR3uzKEPCvZC1n2kzb 0c7b4aac1c40fdb7eb82bc355b41addf
porep $POREP.params QmengpM684XLQfG8754ToonszgEg2bQeAGUan5uXTHUQzJ 6a388072a518cf46ebd661f5cc46900a
snap $SNAP.vk QmdFFUe1gcz9MMHc6YW8aoV48w4ckvcERjt7PkydQAMfCN 3a6941983754737fde880d29c7094905
snap $SNAP.params QmNPc75iEfcahCwNKdqnWLtxnjspUGGR4iscjiz3wP3RtS 1b3cfd761a961543f9eb273e435a06a2"
# One job proves while the next is synthesised and a third downloads.
SLOTS_PER_GPU=3

# shellcheck disable=SC2089,SC2090 # The commands are text for another shell.
use_cuzk() {
  curl --version | grep -qw HTTP2 || refuse "This curl lacks HTTP/2, which cuzk needs."
  own="exec sh \"\$WORKER_SCRIPT\""
  if [ -n "${CUZK_ADDRESS:-}" ]; then
    # Something else runs that daemon.
    : "${WORKER_PROVER_CMD:=exec sleep infinity}"
  elif [ -z "${WORKER_PROVER_CMD:-}" ]; then
    command -v cuzk >/dev/null || refuse "cuzk is not installed. Put it on the PATH, or set CUZK_ADDRESS."
  fi
  if [ -z "${WORKER_BENCH_CMD:-}" ]; then : "${CUZK_BENCH_C1:=$WORKER_STATE/c1.json}"; fi
  : "${WORKER_PARAMS_CMD:=$own cuzk_params}" "${WORKER_BENCH_CMD:=$own cuzk_bench}"
  : "${WORKER_PROVER_CMD:=$own cuzk_daemon}" "${WORKER_READY_CMD:=$own cuzk_ready}"
  : "${WORKER_STATUS_CMD:=$own cuzk_status}" "${CUZK_STATUS_LISTEN:=127.0.0.1:9821}"
  : "${CUZK_ADDRESS:=unix:$WORKER_STATE/cuzk.sock}"
  : "${FIL_PROOFS_PARAMETER_CACHE:=/var/tmp/filecoin-proof-parameters}"
  WORKER_BUSY_CMD="$own cuzk_busy"

  gpu_count=$(gpus name | wc -l)
  gpu_count=$((gpu_count < 1 ? 1 : gpu_count > 16 ? 16 : gpu_count))
  WORKER_SLOTS=$((SLOTS_PER_GPU * gpu_count))
  case ${WORKER_PROOF_KINDS:-} in
    '' | porep | porep,snap) ;;
    *) refuse "WORKER_PROOF_KINDS is porep or porep,snap, not $WORKER_PROOF_KINDS." ;;
  esac
  jobs_offer=",\"mode\":\"dispatch\",\"num_gpus\":$gpu_count"
  jobs_offer="$jobs_offer${WORKER_PROOF_KINDS:+,\"proof_kinds\":\"$WORKER_PROOF_KINDS\"}"
  export WORKER_PROVER_CMD WORKER_SLOTS FIL_PROOFS_PARAMETER_CACHE
  export CUZK_ADDRESS CUZK_STATUS_LISTEN CUZK_BENCH_C1
}

cuzk_params() {
  # First, so that its absence shows before the long download has been paid for.
  fetch_bench_input || return
  gateway=${IPFS_GATEWAY:-$PUBLIC_FILES/ipfs/}
  echo "$PARAMETERS" | while read -r kind name cid digest; do
    case " $(saved kinds) " in *" $kind "*) ;; *) continue ;; esac
    file=$FIL_PROOFS_PARAMETER_CACHE/$name
    has_digest "$file" "$digest" && continue
    echo "Fetching $name."
    download "${gateway%/}/$cid" "$file.part"
    fetched=$?
    # A file that was whole already cannot be resumed, and fails like one that is not there.
    has_digest "$file.part" "$digest" && mv "$file.part" "$file" && continue
    [ "$fetched" = 0 ] || exit "$fetched"
    rm -f "$file.part"
    die "The digest of $name is wrong, so it is fetched afresh."
  done
}

fetch_bench_input() {
  [ -n "${CUZK_BENCH_C1:-}" ] && [ ! -f "$CUZK_BENCH_C1" ] || return 0
  # It has no digest by which a resumed one could be checked.
  rm -f "$CUZK_BENCH_C1.part"
  download "${CUZK_BENCH_C1_URL:-$PUBLIC_FILES/c1.json}" "$CUZK_BENCH_C1.part" &&
    mv "$CUZK_BENCH_C1.part" "$CUZK_BENCH_C1"
}

# Resumes for as long as each try gets further. One that crawls for a minute is broken off.
download() { # URL FILE
  mkdir -p "$(dirname "$2")" && touch "$2" || return
  while :; do
    before=$(wc -c <"$2")
    answer=$(curl -fsSL -C - --connect-timeout 20 --speed-limit 10000 --speed-time 60 \
      -w '%{http_code}' -o "$2" "$1") && return
    code=$?
    # 33: this server cannot resume.
    if [ "$code" = 33 ]; then : >"$2"; fi
    [ "$(wc -c <"$2")" -le "$before" ] || continue
    case $code:$answer in
      # A full disk and a crawl are the machine's.
      23:* | 28:2??) return "$code" ;;
      22:408 | 22:429) return $UNREACHABLE ;;
      # A bad URL, a file that is not there, or a certificate that is not trusted.
      [13]:* | 22:4?? | 37:* | 60:*) return $MISCONFIGURED ;;
      *) return $UNREACHABLE ;;
    esac
  done
}

has_digest() { [ -f "$1" ] && [ "$(b2sum <"$1" | cut -c 1-32)" = "$2" ]; }

cuzk_daemon() {
  budget=$(cuzk_budget_gib)
  [ "$budget" -ge 84 ] || echo "cuzk has $budget GiB of memory, and a PoRep waits for 84." >&2
  case $CUZK_ADDRESS in
    # A daemon that was killed leaves its socket behind, on which nothing can listen again.
    unix:*) listen=unix://$(cuzk_socket) && rm -f "$(cuzk_socket)" ;;
    *) listen=$CUZK_ADDRESS ;;
  esac
  cat >"$WORKER_STATE/cuzk.toml" <<EOF
[daemon]
listen = '$listen'
status_listen = '$CUZK_STATUS_LISTEN'
[srs]
param_cache = '$FIL_PROOFS_PARAMETER_CACHE'
[memory]
total_budget = "${budget}GiB"
EOF
  NO_COLOR=1 exec cuzk --config "$WORKER_STATE/cuzk.toml"
}

# Left alone, cuzk budgets for all of the host's memory and is killed for it. It keeps no margin,
# so a tenth, up to 10 GiB, is left for what it does not count.
cuzk_budget_gib() {
  awk -v limit="$(memory_limit)" '/^MemTotal:/ { gib = $2 / 2 ^ 20
    if (limit != "" && limit / 2 ^ 30 < gib) gib = limit / 2 ^ 30
    gib = int(gib - (gib > 100 ? 10 : gib / 10)); print (gib > 1 ? gib : 1) }' /proc/meminfo
}

cuzk_status() { curl -fsS --noproxy '*' --max-time 5 "http://$CUZK_STATUS_LISTEN/status"; }
cuzk_busy() { for job in "$WORKER_STATE"/slot-*/job; do [ -e "$job" ] && return; done; }

cuzk_ready() {
  printf '\0\0\0\0\0' | call_cuzk GetStatus 10 --data-binary @- -o /dev/null 2>/dev/null
}

await_cuzk() { until cuzk_ready; do sleep "$WORKER_TICK_S"; done; }

# curl exits 0 whatever the gRPC status is. cuzk refuses any host but localhost on a socket.
call_cuzk() { # METHOD SECONDS CURL_OPTION...
  method=$1 seconds=$2 && shift 2
  case $CUZK_ADDRESS in
    unix:*) host=localhost && set -- --unix-socket "$(cuzk_socket)" "$@" ;;
    *) host=$CUZK_ADDRESS ;;
  esac
  curl -sS --noproxy '*' --http2-prior-knowledge --max-time "$seconds" -X POST \
    -H 'content-type: application/grpc' -H 'te: trailers' "$@" "http://$host/cuzk.v1.ProvingEngine/$method"
}

cuzk_socket() { printf '%s\n' "$CUZK_ADDRESS" | sed 's|^unix:\(//\)\{0,1\}||'; }

# Sends the folder's `job` to cuzk, and leaves its `reply`, and in `said` the headers and trailers.
prove() { # FOLDER SECONDS
  : >"$1/said" && : >"$1/reply"
  call_cuzk Prove "$2" -T "$1/job" -D "$1/said" -o "$1/reply"
}

trailer() { # FOLDER NAME
  sed -n "s/^$2: *//p" "$1/said" | tail -n 1 | tr -cd ' -~' | tr -d '"\134' | cut -c 1-1000
}

# The benchmark: each slot proves one published input four times. The first proof also loads the
# parameters, so it is not timed.
cuzk_bench() {
  fetch_bench_input >&2 || return
  sh -c "$WORKER_PROVER_CMD" >&2 &
  daemon=$!
  until cuzk_ready; do
    kill -0 "$daemon" 2>/dev/null || { wait "$daemon"; exit $(($? ? $? : 1)); }
    sleep "$WORKER_TICK_S"
  done
  bench_proof 0 0 || return

  read -r began _ </proc/uptime
  pids=''
  for slot in $(seq "$WORKER_SLOTS"); do
    (for round in 1 2 3 4; do bench_proof "$slot" "$round" || exit; done) &
    pids="$pids $!"
  done
  for pid in $pids; do wait "$pid" || return; done
  awk -v began="$began" -v proofs=$((4 * WORKER_SLOTS)) \
    '{ printf "%.1f\n", proofs * 3600 / ($1 - began > 0.1 ? $1 - began : 0.1) }' /proc/uptime
}

bench_proof() { # SLOT ROUND
  folder=$WORKER_STATE/bench-$1
  mkdir -p "$folder" && bench_call "bench-$(new_secret)" >"$folder/job" && prove "$folder" 3600 || return
  rm "$folder/job"
  # The status COMPLETED, and a proof of 1,920 bytes.
  od -An -v -tx1 "$folder/reply" | tr -d '\n' | grep -q ' 10 01 1a 80 0f' && return
  echo "A proof of the benchmark failed: $(trailer "$folder" grpc-message)$(tr -cd ' -~' <"$folder/reply")" >&2
  return 1
}

# A ProveRequest around the input: a PoRep of 32 GiB, for sector 1 of miner 1000 as cuzk-bench says.
bench_call() { # ID
  size=$(wc -c <"$CUZK_BENCH_C1")
  fields="10 ${#1} $(printf %s "$1" | od -An -v -tu1) 16 1 24 $(varint 34359738368)"
  fields="$fields 160 1 1 168 1 $(varint 1000) 82 $(varint "$size")"
  head="10 $(varint $(($(echo "$fields" | wc -w) + size))) $fields"
  length=$(($(echo "$head" | wc -w) + size))
  for byte in 0 $((length >> 24)) $((length >> 16 & 255)) $((length >> 8 & 255)) $((length & 255)) $head; do
    printf '%b' "\\0$(printf %o "$byte")"
  done
  cat "$CUZK_BENCH_C1"
}

varint() { # NUMBER, as bytes in decimal
  if [ "$1" -lt 128 ]; then echo "$1"; else echo $(($1 & 127 | 128)) "$(varint $(($1 >> 7)))"; fi
}

# Taking jobs. Each slot asks Drover for one, fetches it, calls cuzk, and passes on what it says.

cuzk_jobs() {
  token=$DROVER_TOKEN
  unset DROVER_TOKEN
  for slot in $(seq "$WORKER_SLOTS"); do work_in "$WORKER_STATE/slot-$slot" & done
  wait
}

work_in() { # FOLDER
  scratch=$1
  mkdir -p "$scratch" || return
  if [ -s "$scratch/loan" ]; then
    loan=$(cat "$scratch/loan")
    end_loan '"lost":"The worker restarted."'
  fi
  while :; do
    await_cuzk
    loan=$(new_secret)
    printf %s "$loan" >"$scratch/loan"
    until call_about_loan /jobs/next '' && [ -n "$(field ok)" ]; do rest; done
    seconds=$(field timeout_s)
    if is_whole "$seconds"; then do_job; fi
  done
}

do_job() {
  # Drover may be away for a moment. It sends an input three times at most.
  tries=0
  until call_about_loan /jobs/input '' --compressed -o "$scratch/job" --max-time "$seconds" \
    --speed-limit 1000 --speed-time 60; do
    tries=$((tries + 1))
    [ "$status" != 404 ] && [ "$tries" -lt 3 ] && rest && continue
    end_loan "\"lost\":\"Its input did not arrive (status $status).\""
    return
  done

  # It may have ended since this slot asked, and one crash must not cost a job two attempts.
  await_cuzk
  : >"$WORKER_STATE/had_job"
  prove "$scratch" "$seconds"
  case $?:$(trailer "$scratch" grpc-status) in
    *:0) end_loan "\"reply\":\"$(head -c 65536 "$scratch/reply" | base64 -w 0)\"" ;;
    *:?*) end_loan "\"error\":\"cuzk refused the call: $(trailer "$scratch" grpc-message)\"" ;;
    28:) : >"$WORKER_STATE/hung" && end_loan '"lost":"cuzk did not answer in time."' ;;
    *) end_loan '"lost":"cuzk broke off the call."' ;;
  esac
}

# A proof is worth waiting out an outage for. A report that Drover refuses is not sent again.
end_loan() { # JSON_FIELD
  rm -f "$scratch/job"
  case $1 in '"reply"'*) ;; *) echo "A job ended with $1" ;; esac
  until call_about_loan /jobs/result ",$1" && [ -n "$(field ok)" ]; do
    case $status in 400 | 413) break ;; *) rest ;; esac
  done
  rm -f "$scratch/loan"
}

call_about_loan() { # PATH MORE_JSON CURL_OPTION...
  printf '{"uuid":"%s","loan":"%s"%s}' "$(saved uuid)" "$loan" "$2" >"$scratch/request"
  path=$1 && shift 2
  call_drover "$path" "$@" -H 'Content-Type: application/json'
  [ "$status" = 200 ]
}

rest() {
  echo "$path failed with status $status: $(printf %.200s "$reply" | tr '\n' ' ')"
  sleep "$(retry_pause)" && sleep "$WORKER_TICK_S"
}

new_secret() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }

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
  cuzk_*) "$1" ;;
  *) die "Usage: sh worker.sh" ;;
esac
