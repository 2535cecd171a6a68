#!/bin/sh
# Installs this folder with no network: sudo sh install.sh
# PYTHON names another interpreter, and ROOT another place than / to install under.
set -eu
case ${PYTHON:-} in [!/]*/*) PYTHON=$PWD/$PYTHON ;; esac
cd "$(dirname "$0")"
umask 022
root=${ROOT:-}

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

# What this Python was built for. The kernel may say otherwise: a 64-bit one often runs a 32-bit system.
describe() {
    "$1" -c 'import sys, sysconfig
machine = (sysconfig.get_config_var("MULTIARCH") or "unknown").replace("-linux-gnu", "")
print("%s Python %d.%d" % ((machine if sys.maxsize > 2**32 else "32-bit",) + sys.version_info[:2]))'
}

[ "$(uname -s)" = Linux ] || fail "a bundle installs on Linux only; on this system use pip install"
sha256sum --check --quiet SHA256SUMS || fail "the bundle is damaged; copy it again"
versions=$(cut -d' ' -f3 PLATFORM)
python=
for candidate in "${PYTHON:-python3}" $([ -n "${PYTHON:-}" ] || printf 'python%s\n' $versions); do
    if here=$(describe "$candidate" 2>/dev/null) && grep -qxF "$here" PLATFORM; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    oldest=$(echo "$versions" | sort -V | head -n 1)
    newer="install Python $oldest beside it (sudo apt install python$oldest) and run this again,"
    newer="$newer or name one: sudo PYTHON=/path/to/python$oldest sh install.sh"
    here=$(describe "${PYTHON:-python3}" 2>/dev/null) || fail "${PYTHON:-python3} does not run; $newer"
    case $here in
    32-bit*) fail "this Python is 32-bit, and onnxruntime needs 64; install a 64-bit operating system" ;;
    *\ 2.* | *\ 3.? | *\ 3.10) fail "this is Python ${here##* }, and edgerad needs 3.11 or later; $newer" ;;
    aarch64\ * | x86_64\ *) remedy="make another with --machine ${here%% *} --python ${here##* }" ;;
    *) remedy="edgerad needs aarch64 or x86_64 with glibc" ;;
    esac
    fail "the bundle is for $(paste -sd, PLATFORM | sed 's/,/ and /g'), not $here; $remedy"
fi
interpreter=$("$python" -c 'import os, sys; print(os.path.realpath(sys.executable))')
case $interpreter in
"$root"/home/* | "$root"/root/*)
    fail "$interpreter is in a home folder, which the service cannot see; use a Python under /usr or /opt" ;;
esac
mkdir -p "$root/opt/edgerad" "$root/etc/edgerad" || fail "it cannot write there; run it with sudo"

# Each Python and set of wheels has its own environment, so a failure leaves the working one as it is.
listing=python${here##* }.txt
release=$({ echo "$interpreter $here" && grep -Ff "$listing" SHA256SUMS; } | sha256sum | cut -c1-8)
venv=$root/opt/edgerad/$release
if [ ! -e "$venv/complete" ]; then
    pip=$(grep /pip- "$listing")/pip
    wheels=$(grep -v /pip- "$listing")
    "$interpreter" -m venv --clear --without-pip "$venv"
    # Compiling every library would add 30 MB. Loading the model, below, compiles what is used of them.
    "$venv/bin/python" "$pip" --isolated install --quiet --no-index --no-deps --no-compile $wheels ||
        fail "pip could not install the wheels; nothing was switched"
    "$venv/bin/python" -m compileall -q "$venv"/lib/*/site-packages/edgerad*
    touch "$venv/complete"
fi
"$venv/bin/edgerad" inspect model.onnx >/dev/null || fail "the model does not load here; nothing was switched"

ln -sfn "$release" "$root/opt/edgerad/current"
mkdir -p "$root/usr/local/bin"
ln -sfn "$root/opt/edgerad/current/bin/edgerad" "$root/usr/local/bin/edgerad"
settings=$root/etc/edgerad
if ! cmp -s model.onnx "$settings/model.onnx"; then
    [ ! -e "$settings/model.onnx" ] || cp --backup=numbered "$settings/model.onnx" "$settings/previous.onnx"
    install -m 644 model.onnx "$settings/.model.part"
    mv "$settings/.model.part" "$settings/model.onnx"
fi
for file in radar.toml radar-*; do
    [ ! -e "$file" ] || install -C --backup=numbered -m 644 "$file" "$settings/$file"
done
if [ -e "$settings/run.toml" ]; then
    echo "Kept the existing $settings/run.toml."
    [ ! -e radar.toml ] || grep -q '^radar *=' "$settings/run.toml" ||
        echo 'To use the bundled description, add to its top: radar = "radar.toml"'
else
    install -m 644 run.toml "$settings/run.toml"
fi
install -D -m 644 edgerad.service "$root/etc/systemd/system/edgerad.service"
install -D -m 644 60-edgerad.conf "$root/etc/sysctl.d/60-edgerad.conf"
sync

cat <<END
Installed. Set the source, the rules and the sinks in $settings/run.toml, then run:
    sudo sysctl --system
    sudo systemctl daemon-reload && sudo systemctl enable edgerad && sudo systemctl restart edgerad
Check it with sudo edgerad status, and read its log with: sudo journalctl -u edgerad
END
