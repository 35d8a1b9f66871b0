/* One connection to a pool, from the login to its end. */
#include "rpc/secrets.h"
#include "rpc/stratum/client.h"
#include "rpc/stratum/job.h"
#include "src/config/options.h"
#include "src/stratum/dial.h"
#include "src/stratum/pool.h"
#include "src/util/clock.h"
#include "src/util/log.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    LINE_SIZE_MAX = 1 << 18, /* room for the largest coinbase */
    UNSENT_MAX = 1 << 23,
    /* Seconds that a pool may take to give its first job, to answer a share, and to say anything.
     */
    LOGIN_LIMIT = 15,
    ANSWER_LIMIT = 30,
    SILENCE_LIMIT = 300,
    MESSAGES_SHOWN = 10,
};

static const char agent[] = "adit/" ADIT_VERSION;

struct talk {
    const struct pool_call *call;
    struct pool_ending *ending;
    struct event_base *base;
    struct bufferevent *stream;
    struct rpc_secrets secrets;
    double started, heard;
    unsigned messages;

    /* A job needs all of these, which come in any order. */
    bool is_subscribed, is_authorized;
    struct stratum_subscription subscription;
    json_t *notice; /* the parameters of a mining.notify that is not yet a job */
    bool has_target;
    struct block_target target; /* under ZIP 301 */
    double difficulty;          /* in v1 */
    bool has_given_job;
};

static bool say(struct talk *talk, struct error *error, char *line)
{
    bool ok = line && bufferevent_write(talk->stream, line, strlen(line)) == 0;
    free(line);
    if (evbuffer_get_length(bufferevent_get_output(talk->stream)) > UNSENT_MAX)
        return error_set(error, "it does not read what is sent");
    return ok || error_set(error, "cannot write a request; the name and password must be UTF-8");
}

static bool make_job(struct talk *talk, struct error *error)
{
    const struct pool_call *call = talk->call;
    const struct options *options = call->options;
    const struct stratum_subscription *subscription = &talk->subscription;
    bool is_v1 = subscription->dialect == STRATUM_V1;
    if (!talk->notice || !talk->is_authorized || !(is_v1 || talk->has_target))
        return true;
    struct stratum_choice choice = {options->algo, options->pers, options->pers_is_auto};
    const char *name;
    const struct block_job *block =
        stratum_job_read(&name, error, talk->notice, subscription, &choice);
    if (!block)
        return error_set(error, "its job cannot be mined: %s", error->text);
    struct job *job =
        strlen(name) < JOB_NAME_SIZE ? job_new(block, call->source, call->index) : NULL;
    block_job_release(block);
    if (!job)
        return error_set(error, "its job's id is over %d bytes", JOB_NAME_SIZE - 1);
    snprintf(job->name, sizeof job->name, "%s", name);
    job->is_solo = false;
    job->share_target = is_v1 ? stratum_target(job->block->pow.algorithm,
                                               talk->difficulty / options->difficulty_scale)
                              : talk->target;
    memcpy(job->prefix, subscription->prefix, subscription->prefix_size);
    job->prefix_size = subscription->prefix_size;
    pool_report_job(call->pool, job);
    job_release(job);
    json_decref(talk->notice);
    talk->notice = NULL;
    talk->has_given_job = true;
    return true;
}

static bool hear_reply(struct talk *talk, struct error *error,
                       const struct stratum_message *message)
{
    const struct rpc_endpoint *endpoint = talk->call->endpoint;
    struct rpc_quote why = rpc_secrets_quote(&talk->secrets, message->text);
    bool is_subscription = message->id == STRATUM_ID_SUBSCRIBE && !talk->is_subscribed;
    bool is_authorization =
        message->id == STRATUM_ID_AUTHORIZE && talk->is_subscribed && !talk->is_authorized;
    if (message->code != STRATUM_OK && (is_subscription || is_authorization))
        return error_set(error, "it refused the login: %s", why.text);
    if (is_subscription) {
        talk->is_subscribed = true;
        return stratum_subscription_read(&talk->subscription, error, message->values) &&
               say(talk, error, stratum_authorize_write(endpoint->user, endpoint->password));
    }
    if (is_authorization) {
        talk->is_authorized = true;
        return say(talk, error, stratum_extranonce_subscribe_write());
    }
    /* A server may give its reason for hanging up. */
    if (!message->id && message->code != STRATUM_OK)
        error_format(&talk->ending->why, "it hung up: %s", why.text);
    pool_report_reply(talk->call->pool, message->id, message->code, why.text);
    return true;
}

/* Only to the same host, or whoever can forge one line could take the work for good. */
static bool reconnect(struct talk *talk, struct error *error, const struct stratum_message *message)
{
    const struct rpc_endpoint *endpoint = talk->call->endpoint;
    char bracketed[RPC_HOST_SIZE + 2];
    snprintf(bracketed, sizeof bracketed, "[%s]", message->text);
    if (message->text[0] && strcasecmp(message->text, endpoint->host) != 0 &&
        strcasecmp(bracketed, endpoint->host) != 0) {
        if (talk->messages++ < MESSAGES_SHOWN)
            log_warn("%s: ignoring a request to reconnect to another host, %s", endpoint->url,
                     rpc_secrets_quote(&talk->secrets, message->text).text);
        return true;
    }
    talk->ending->port = message->port ? message->port : talk->call->port;
    talk->ending->wait = message->wait;
    return error_set(error, "it asks to be called again, at port %u", talk->ending->port);
}

/* A new target or prefix holds from the next job. */
static bool hear(struct talk *talk, struct error *error, const struct stratum_message *message)
{
    switch (message->kind) {
    case STRATUM_REPLY:
        return hear_reply(talk, error, message);
    case STRATUM_NOTIFY:
        json_decref(talk->notice);
        talk->notice = json_incref(message->values);
        break;
    case STRATUM_SET_TARGET:
        talk->has_target = true;
        talk->target = message->target;
        break;
    case STRATUM_SET_DIFFICULTY:
        talk->difficulty = message->difficulty;
        break;
    case STRATUM_SET_EXTRANONCE:
        return !talk->is_subscribed ||
               stratum_subscription_change(&talk->subscription, error, message->values);
    case STRATUM_RECONNECT:
        return reconnect(talk, error, message);
    case STRATUM_SHOW_MESSAGE:
        if (talk->messages++ < MESSAGES_SHOWN)
            log_info("%s says: %s", talk->call->endpoint->url,
                     rpc_secrets_quote(&talk->secrets, message->text).text);
        break;
    case STRATUM_OTHER_CALL:
        return say(talk, error, stratum_answer_write(message, agent));
    }
    return true;
}

static void end(struct talk *talk, const struct error *why)
{
    talk->ending->why = *why;
    event_base_loopbreak(talk->base);
}

static void on_readable(struct bufferevent *stream, void *argument)
{
    struct talk *talk = argument;
    struct evbuffer *input = bufferevent_get_input(stream);
    struct error error;
    bool ok = true;
    size_t size;
    for (char *line; ok && (line = evbuffer_readln(input, &size, EVBUFFER_EOL_CRLF)); free(line)) {
        if (strspn(line, " \t\r") == size)
            continue;
        talk->heard = clock_now();
        talk->ending->why.text[0] = '\0';
        struct stratum_message message;
        if (stratum_message_read(&message, &error, line, size))
            ok = hear(talk, &error, &message) && make_job(talk, &error);
        else if (talk->is_subscribed) /* hanging up would void the shares that are under way */
            log_debug("%s: skipping a line: %s", talk->call->endpoint->url, error.text);
        else
            ok = false;
        json_decref(message.root);
    }
    if (ok && evbuffer_get_length(input) > LINE_SIZE_MAX)
        ok = error_set(&error, "it sent a line of over %d bytes", LINE_SIZE_MAX);
    if (!ok)
        end(talk, &error);
}

static void on_event(struct bufferevent *stream, short what, void *argument)
{
    struct talk *talk = argument;
    if (what & BEV_EVENT_CONNECTED)
        return;
    if (!talk->ending->why.text[0])
        dial_explain(&talk->ending->why, stream, what);
    event_base_loopbreak(talk->base);
}

static void on_shares(int event, short what, void *argument)
{
    (void)what;
    struct talk *talk = argument;
    eventfd_read(event, &(eventfd_t){0});
    struct error error;
    for (char *line; (line = pool_take_line(talk->call->pool));)
        if (!say(talk, &error, line))
            end(talk, &error);
}

static void on_tick(int socket, short what, void *argument)
{
    (void)socket, (void)what;
    struct talk *talk = argument;
    struct error why;
    if (!talk->has_given_job && clock_now() - talk->started > LOGIN_LIMIT)
        error_format(&why, "it gave no %s within %d s",
                     talk->is_authorized ? "target and job" : "answer to the login", LOGIN_LIMIT);
    else if (pool_silence(talk->call->pool) > ANSWER_LIMIT)
        error_format(&why, "it has answered no share for %d s", ANSWER_LIMIT);
    else if (clock_now() - talk->heard > SILENCE_LIMIT)
        error_format(&why, "it has said nothing for %d s", SILENCE_LIMIT);
    else if (!pool_is_wanted(talk->call->pool))
        error_format(&why, "an earlier pool is up");
    else
        return;
    talk->ending->is_mute = talk->has_given_job && pool_is_wanted(talk->call->pool);
    end(talk, &why);
}

static void serve(struct talk *talk)
{
    const struct pool_call *call = talk->call;
    struct error *why = &talk->ending->why;
    struct event *shares =
        event_new(talk->base, call->event, EV_READ | EV_PERSIST, on_shares, talk);
    struct event *tick = event_new(talk->base, -1, EV_PERSIST, on_tick, talk);
    bufferevent_setcb(talk->stream, on_readable, NULL, on_event, talk);
    talk->started = talk->heard = clock_now();
    if (!shares || !tick || event_add(shares, NULL) < 0 ||
        event_add(tick, &(struct timeval){.tv_sec = 1}) < 0 ||
        bufferevent_enable(talk->stream, EV_READ) < 0)
        error_format(why, "out of memory");
    else if (say(talk, why,
                 stratum_subscribe_write(call->options->algo, agent, call->endpoint->host,
                                         call->port)))
        event_base_dispatch(talk->base);
    if (shares)
        event_free(shares);
    if (tick)
        event_free(tick);
}

void pool_talk(struct pool_ending *ending, const struct pool_call *call)
{
    *ending = (struct pool_ending){0};
    struct talk talk = {.call = call, .ending = ending, .base = event_base_new(), .difficulty = 1};
    if (!talk.base) {
        error_format(&ending->why, "out of memory or descriptors");
        return;
    }
    char login[RPC_SECRET_MAX + 1];
    snprintf(login, sizeof login, ":%s", call->endpoint->password);
    rpc_secrets_set(&talk.secrets, login);
    talk.stream = dial_open(&ending->why, talk.base, call->endpoint, call->port);
    if (talk.stream) {
        ending->why.text[0] = '\0';
        serve(&talk);
        bufferevent_free(talk.stream);
    }
    json_decref(talk.notice);
    event_base_free(talk.base);
}
