#!/bin/bash
# Install edgesig as a system service from this checkout, or upgrade it.
# An upgrade leaves the configuration, the master key and the store as they are.
set -euo pipefail
umask 022

here=$(dirname "$(readlink -f "$0")")
venv=/opt/edgesig
config=/etc/edgesig/edgesig.toml
boot=/boot/firmware/config.txt

usage() {
    cat <<END
Usage: sudo systemd/install.sh [--strict-gpiod] [--kiosk] [--postgres]

  --strict-gpiod  Have the Pi's kernel stop driving a line once its owner has died.
  --kiosk         Also show the kiosk page on the attached screen, with Sway and Chromium.
  --postgres      Also install the driver for a store that tills share.

To install with no network, set PIP_NO_INDEX=1 and PIP_FIND_LINKS to a folder of wheels.
END
}

say() { echo "==> $*"; }
die() {
    echo "install.sh: $*" >&2
    exit 1
}

install_program() {
    say "Installing edgesig into $venv"
    # A new release of the OS brings a new Python, which cannot use the old environment.
    "$venv/bin/python" -I -c 'import pip' 2>/dev/null || /usr/bin/python3 -m venv --clear "$venv"
    # pip fetches and builds everything before it replaces anything.
    "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "${here%/*}$extras"
    install -m 644 "$here/../firmware_bridge/gpio/failsafe.py" "$venv/"
    ln -sf "$venv/bin/edgesig" /usr/local/bin/edgesig
}

install_service() {
    say "Installing the service, its user and its udev rule"
    install -D -m 644 "$here/edgesig.sysusers" /etc/sysusers.d/edgesig.conf
    systemd-sysusers /etc/sysusers.d/edgesig.conf
    [[ ${SUDO_USER:-root} == root ]] || usermod -aG edgesig-operators "$SUDO_USER"
    # Files made in /etc/edgesig take its group, so the service can read them.
    install -d -m 2750 -g edgesig "${config%/*}"
    install -d -m 700 -o edgesig -g edgesig-operators /var/lib/edgesig
    install -D -m 644 -t /etc/systemd/system "$here"/*.service
    install -D -m 644 -t /etc/udev/rules.d "$here/99-edgesig.rules"
    systemctl daemon-reload
    udevadm control --reload
    udevadm trigger --settle --subsystem-match=input --subsystem-match=gpio
}

offer_strict_gpiod() {
    if [[ ! -f $boot ]]; then
        [[ -z $strict ]] || echo "There is no $boot, so --strict-gpiod has nothing to change."
        return
    fi
    ! grep -q '^dtparam=strict_gpiod' "$boot" || return 0
    if [[ -z $strict && -t 0 ]]; then
        echo "This Pi keeps driving a GPIO line after the program that set it has died."
        read -rp "Turn that off for all programs, with dtparam=strict_gpiod in $boot? [y/N] " strict
    fi
    if [[ $strict == [yY]* ]]; then
        # A bare dtoverlay= ends the last overlay, whose parameter this would otherwise be.
        printf '\n[all]\ndtoverlay=\ndtparam=strict_gpiod\n' >>"$boot"
        say "strict_gpiod takes effect at the next reboot"
    else
        echo "With a relay on the accept line, run this again with --strict-gpiod."
    fi
}

start() {
    say "Starting $1"
    systemctl --quiet enable "$1"
    systemctl restart "$1" || {
        journalctl --no-pager --output cat --lines 10 --unit "$1" >&2
        die "$1 did not start: 'sudo edgesig doctor' gives the fix"
    }
}

strict='' kiosk='' extras=''
for option; do
    case $option in
    --strict-gpiod) strict=yes ;;
    --kiosk) kiosk=yes ;;
    --postgres) extras='[postgres]' ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
done

((EUID == 0)) || die "run this with sudo"
[[ $(getconf LONG_BIT) == 64 ]] || die "this needs a 64-bit OS: onnxruntime has no 32-bit build"
[[ -d /run/systemd/system ]] || die "this needs a running systemd"
/usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "this needs Python 3.11 or later, as in Raspberry Pi OS Bookworm"
unset EDGESIG_CONFIG EDGESIG_STATE_DIR EDGESIG_STORE

"$here/../scripts/debian-packages" ${kiosk:+kiosk}
install_program
install_service
offer_strict_gpiod
if [[ -n $kiosk || ! -e $config ]]; then
    say "Looking for devices"
    "$venv/bin/edgesig" setup ${kiosk:+--web}
fi
start edgesig
[[ -z $kiosk ]] || start edgesig-kiosk

cat <<END

edgesig is running. Next:
  sudo edgesig doctor        check every device
  sudo edgesig enroll NAME   enrol a signer at the pad
  sudo edgesig verify NAME   try a signature
From their next log-in, members of the group edgesig-operators need no sudo for the last two.
END
