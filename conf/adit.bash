# shellcheck shell=bash
# Bash completion for adit(1).

_adit_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_adit_offer_paths() {
    compopt -o filenames 2>/dev/null
    _adit_offer "$1"
}

_adit() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local commands='mine generate check devices bench solve blocks status'
    local switches='--longpoll --when-mempool --wait --empty --no-submit
        --json --quiet --debug --version --help'
    local with_value='--url --user --pass --cookie --datadir --chain --ca-file --zmq --refresh
        --rpc-timeout --coinbase-addr --coinbase-sig --algo --pers --devices --threads --max-temp
        --max-memory --shared-memory --config --state-dir --api-bind --time-limit --seconds
        --nonces --target --difficulty-scale --intensity --stratum-bind --stratum-pass
        --stratum-difficulty --on-event --power-price --interval --max-difficulty --tx --parent
        --block-time --seed'

    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    COMPREPLY=()
    case $previous in
    --cookie | --ca-file | --config | -c) _adit_offer_paths -f ;;
    --datadir | --state-dir) _adit_offer_paths -d ;;
    --algo | -a)
        _adit_offer -W 'myr-gr equihash144_5 equihash192_7 equihash200_9 equihash96_5 equihash48_5
            scrypt'
        ;;
    --chain)
        _adit_offer -W 'auroracoin bitcoin-gold bitcoinz digibyte gemlink komodo litecoin myriadcoin
            pirate ycash zakura zcash zcashd zclassic zero'
        ;;
    --devices | -d) _adit_offer -W 'cuda:0 opencl:0 cpu none' ;;
    --pers) _adit_offer -W 'auto ZcashPoW BgoldPoW BitcoinZ' ;;
    --on-event) _adit_offer -c ;;
    --shared-memory) _adit_offer -W '32 48 64 99 227' ;;
    -o | -u | -p | -t | : | generate) ;;
    *)
        if [[ " $with_value " == *[[:space:]]"$previous"[[:space:]]* ]]; then
            return
        elif [[ $current == -* || $COMP_LINE =~ \ (${commands// /|})\  ]]; then
            _adit_offer -W "$switches $with_value"
        else
            _adit_offer -W "$commands"
        fi
        ;;
    esac
}

complete -F _adit adit
