#!/bin/sh
# Usage: install-programs.sh PROGRAM:DEBIAN_PACKAGE...
# Installs what is missing where apt and root are to be had without a prompt, and otherwise names it.
PATH=$PATH:/usr/sbin
missing=
for pair; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
[ -n "$missing" ] || exit 0

[ "$(id -u)" = 0 ] && root= || root="sudo -n"
left=$missing
if command -v apt-get >/dev/null && $root true 2>/dev/null; then
    echo "Installing for the tests:$missing" >&2
    $root apt-get update -qq
    left=
    for package in $missing; do
        $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$package" \
            >/dev/null || left="$left $package"
        # Debian starts a broker on installation, but the tests start their own.
        [ "$package" != mosquitto ] || $root systemctl disable --now mosquitto 2>/dev/null
    done
fi
[ -z "$left" ] || echo "Not installed, so their tests cannot run:$left. On Debian: sudo apt install$left" >&2
