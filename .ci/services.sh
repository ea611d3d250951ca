# Sourced by .ci/run: installs the programs that the tests use, and starts PostgreSQL.

tools="$PWD/.ci/tools"
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

packages=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || packages+=(postgresql)
command -v chromium >/dev/null || command -v google-chrome >/dev/null || packages+=(chromium)
if [ ${#packages[@]} -gt 0 ]; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi

[ -x "$tools/uv/bin/uv" ] || { python3 -m venv "$tools/uv" && "$tools/uv/bin/pip" install -q uv; }
mkdir -p "$tools/bin"
ln -sf "$tools/uv/bin/uv" "$tools/bin/uv"
export PATH="$tools/bin:$PATH"

from_conda_forge() { # PROGRAM PACKAGE
  [ -x "$tools/$1/bin/$1" ] || micromamba create -y -q -p "$tools/$1" -c conda-forge "$2"
  ln -sf "$tools/$1/bin/$1" "$tools/bin/$1"
}
from_conda_forge actionlint actionlint
from_conda_forge weed seaweedfs
from_conda_forge python3.12 python=3.12
from_conda_forge python3.13 python=3.13

# A throwaway server on a free loopback port. PostgreSQL refuses to run as root.
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
postgres_home=$(mktemp -d)
postgres_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
as_postgres() (
  cd "$postgres_home"
  if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
)
[ "$(id -u)" != 0 ] || chown postgres "$postgres_home"
echo course >"$postgres_home/password"
as_postgres "$postgres_bin/initdb" -D data -U course --pwfile=password -A scram-sha-256 -E UTF8 >/dev/null
as_postgres "$postgres_bin/pg_ctl" -D data -l log -w start \
  -o "-h 127.0.0.1 -p $postgres_port -k $postgres_home" >/dev/null
trap 'as_postgres "$postgres_bin/pg_ctl" -D data -m immediate stop >/dev/null; rm -rf "$postgres_home"' EXIT
export TEST_POSTGRES_URL="postgresql://course:course@127.0.0.1:$postgres_port/postgres"
