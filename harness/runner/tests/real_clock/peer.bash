# The least program that speaks the probe. A test's own script runs after this, and calls `serve`.

up() { printf '%s\n' "$1" >&3; }

connect() {
    exec 3<>"/dev/tcp/${BOTNIGHT_PROBE%:*}/${BOTNIGHT_PROBE#*:}"
    up "{\"type\":\"hello\",\"protocol\":${2:-1},\"token\":\"${1:-$BOTNIGHT_TOKEN}\",\"actions\":[]}"
}

# Gets ready, runs the test's function `act` for each action, and exits when it is asked to.
obey() {
    up '{"type":"ready"}'
    while read -r message <&3; do
        [[ $message =~ \"id\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
        case $message in
        *'"run"'*) act && up "{\"type\":\"ended\",\"id\":$id,\"outcome\":\"done\"}" ;;
        *'"stop"'*) exit 0 ;;
        esac
    done
}

serve() { connect && obey; }
