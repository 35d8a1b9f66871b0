/* Options that users know from other miners and from nodes, and adit's way of doing the same. */
#include "src/config/internal.h"

#include <string.h>

static const struct {
    const char *names; /* each between spaces */
    const char *advice;
} habits[] = {
    {" l pool pools server host port stratum rpcconnect rpcport ",
     "give a node as --url HOST:PORT, or a pool as --url stratum+tcp://HOST:PORT"},
    {" ssl tls ", "TLS goes by the URL: stratum+ssl:// for a pool, https:// for a node"},
    {" w worker wallet wal address addr payout mineraddress ",
     "give a node's payee as --coinbase-addr, or a pool's worker as --user"},
    {" rpcuser username login ", "give it as --user"},
    {" rpcpassword password ", "give it as --pass"},
    {" rpccookiefile ", "give it as --cookie"},
    {" conf ", "--datadir names a node's files, and --config adit's own"},
    {" regtest testnet mainnet network ", "choose a network with --chain, as in --chain regtest"},
    {" par algorithm ", "give it as --algo, like --algo 144,5"},
    {" personal personalization ", "give it as --pers"},
    {" cd od device gpu gpus cuda-devices opencl-devices cuda opencl nvidia amd ",
     "choose devices with --devices, like -d 0,1; `adit devices` lists them"},
    {" n ndevs list ci ", "`adit devices` lists the devices"},
    {" i gpu-intensity mode ", "--intensity takes the percentage of a device's time to use"},
    {" templimit temp-limit tstop temp-cutoff ", "give it as --max-temp"},
    {" b api apiport api-port api-listen apihost telemetry ", "give it as --api-bind"},
    {" T timeout ", "give it as --rpc-timeout"},
    {" s scantime scan-time ", "give it as --refresh"},
    {" time ", "--time-limit stops adit, and generate's --block-time sets a block's time"},
    {" r R retries retry-pause ", "adit retries for ever; repeat --url for failover"},
    {" f m diff-factor diff-multiplier ", "give it as --difficulty-scale"},
    {" B background daemon syslog ", "run adit as a service; the unit is adit.service"},
    {" log logfile log-file ", "the log goes to standard error; redirect that"},
    {" P v verbose protocol-dump ", "--debug logs more"},
    {" no-color nocolor ", "set NO_COLOR=1 in the environment"},
    {" x proxy ", "adit connects directly; forward a local port, and give that as --url"},
    {" solo no-stratum no-getwork no-gbt no-longpoll ",
     "leave it out: adit mines solo on any node that --url names, by getblocktemplate"},
    {" fee devfee donate donate-level ", "leave it out: adit takes no fee"},
    {" cclock mclock gpu-clock mem-clock pl plimit fan ",
     "adit leaves clocks, power and fans to the vendor's tools"},
};

const char *options_advice(const char *name)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    for (size_t i = 0; !strchr(name, ' ') && i < COUNT_OF(habits); i++)
        if (strlen(name) + 2 < sizeof word && strstr(habits[i].names, word))
            return habits[i].advice;
    return NULL;
}
