#!/bin/sh
# Writes the secrets of a new deployment, for docker-compose.yml or infra/kubernetes.
# Usage: infra/new-env.sh [FILE], by default .env. What the file holds already is kept.
set -eu
file=${1:-.env}
umask 077
touch "$file"
chmod 600 "$file"
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file"

# A line may start with `export` or a byte order mark. The leading letter of a new value keeps
# NATS from reading it as a number.
generate() {
  LC_ALL=C grep -Eq "^([^#=]*[^#=A-Z_])?$1 *= *[^[:space:]]" "$file" ||
    echo "$1=d$(od -An -N"$2" -tx1 /dev/urandom | tr -d ' \n')" >>"$file"
}

generate DROVER_FLEET_ID 4
for name in DROVER_ADMIN_TOKEN \
  POSTGRES_PASSWORD POSTGRES_PASSWORD_PROJECTOR POSTGRES_PASSWORD_GATEWAY; do
  generate "$name" 24
done
for user in GATEWAY CONTROLLER PROJECTOR NOTIFIER PROVISIONER DISPATCHER DEMAND AGENT \
  SUBSCRIBER ADMIN ROUTE; do
  generate "NATS_PASSWORD_$user" 24
done
echo "The secrets are in $file. Keep a copy, and sign in with its DROVER_ADMIN_TOKEN."
