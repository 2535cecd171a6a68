#!/bin/sh
# Installs this folder with no network: sudo sh install.sh
# PYTHON names another interpreter, and ROOT another place than / to install under.
set -eu
cd "$(dirname "$0")"
umask 022
python=${PYTHON:-python3}
root=${ROOT:-}

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

sha256sum --check --quiet SHA256SUMS || fail "the bundle is damaged; copy it again"
here=$("$python" -c 'import platform, sys; print(platform.machine(), "Python %d.%d" % sys.version_info[:2])')
[ "$here" = "$(cat PLATFORM)" ] ||
    fail "the bundle is for $(cat PLATFORM), not $here; make another with --machine and --python"
mkdir -p "$root/opt/edgerad" "$root/etc/edgerad" || fail "it cannot write there; run it with sudo"

# Each set of wheels has its own environment, so a failure leaves the working one as it is.
release=$(grep wheels/ SHA256SUMS | sha256sum | cut -c1-8)
venv=$root/opt/edgerad/$release
if [ ! -e "$venv/complete" ]; then
    pip=$(grep -o 'wheels/pip-.*' SHA256SUMS)/pip
    wheels=$(grep -o 'wheels/.*' SHA256SUMS | grep -v /pip-)
    "$python" -m venv --clear --without-pip "$venv"
    # Compiling every library would add 30 MB. Loading the model, below, compiles what is used of them.
    "$venv/bin/python" "$pip" --isolated install --quiet --no-index --no-deps --no-compile $wheels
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
if [ -e "$settings/run.toml" ]; then
    echo "Kept the existing $settings/run.toml."
else
    install -m 644 run.toml "$settings/run.toml"
fi
install -D -m 644 edgerad.service "$root/etc/systemd/system/edgerad.service"
install -D -m 644 60-edgerad.conf "$root/etc/sysctl.d/60-edgerad.conf"
sync

cat <<END
Installed. Set the source and the sinks in $settings/run.toml, then run:
    sudo sysctl --system
    sudo systemctl daemon-reload && sudo systemctl enable edgerad && sudo systemctl restart edgerad
END
