#include "src/stratum/session.h"

#include "rpc/stratum/job.h"
#include "rpc/stratum/server.h"
#include "src/node/nodes.h"
#include "src/stratum/connection.h"
#include "src/stratum/login.h"
#include "src/stratum/vardiff.h"
#include "src/util/clock.h"
#include "src/work/share.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOGIN_LIMIT = 15,  /* seconds */
    JOB_INTERVAL = 30, /* seconds; some miners leave a server that is silent for 90 */
    VISITS = 256,      /* at a time, so that a share does not wait for them all */
    DIFFICULTIES = 4,  /* that shares are taken at */
    BLOCKS_MAX = 16,   /* of one job; on an easy chain, more rivals would hold up the next block */
    NOTE_BURST = 50,   /* log lines that miners cause, and then one a second */
};

/* v1's miners turn a difficulty into a target each in their own way, a few parts in 100,000 apart.
 */
static const double ROUNDING = 0.9999;

struct stratum_session {
    struct connection connection; /* first, so that each can be cast to the other */
    TAILQ_ENTRY(stratum_session) link;
    struct sessions *sessions;
    char peer[INET6_ADDRSTRLEN];
    char agent[64];
    char name[STRATUM_NAME_SIZE];
    double opened;
    uint32_t prefix;
    bool is_subscribed;
    bool is_authorized;
    size_t row; /* among the workers, once it is authorized */

    struct vardiff vardiff;
    bool is_fixed; /* by d= */
    double least;  /* by md=, or 0 */
    struct {
        uint32_t first; /* offer */
        double difficulty;
    } sent[DIFFICULTIES]; /* newest first */
    uint32_t offer;       /* the last that it was sent */
    double offered;
};

static void note(const struct stratum_session *session, enum log_level level, const char *what,
                 const char *why)
{
    static struct allowance notes;
    log_write(allowance_take(&notes, NOTE_BURST, 1, clock_now()) ? level : LOG_LEVEL_DEBUG,
              "%s at %s %s%s", session->is_authorized ? session->name : "a miner", session->peer,
              what, why);
}

static void reply(struct stratum_session *session, json_t *id, enum stratum_code code,
                  const char *why)
{
    connection_send_new(&session->connection, stratum_reply_write(id, code, why));
}

static void turn_away(struct stratum_session *session, json_t *id, enum stratum_code code,
                      const char *why)
{
    if (!session->connection.is_mute)
        note(session, session->sessions->has_work ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
             "is turned away: ", why);
    reply(session, id, code, why);
    connection_hang_up(&session->connection);
}

static void close_session(struct stratum_session *session)
{
    struct sessions *sessions = session->sessions;
    if (session->is_authorized) {
        note(session, LOG_LEVEL_INFO, "has gone", "");
        workers_leave(&sessions->workers, session->row);
    }
    if (sessions->next == session)
        sessions->next = TAILQ_NEXT(session, link);
    TAILQ_REMOVE(&sessions->all, session, link);
    sessions->count--;
    connection_close(&session->connection);
    free(session);
}

/* Sends any new difficulty, and returns whether the latest offer is due. A difficulty holds from
 * the next job, so it brings one with it. It is never above the network's, or the miner would keep
 * blocks to itself. */
static bool prepare_offer(struct stratum_session *session, double now)
{
    struct offers *offers = &session->sessions->offers;
    const struct job *job = offers->jobs[0].job;
    const struct block_algorithm *algorithm = job->block->pow.algorithm;
    double network = stratum_difficulty(algorithm, &job->block->target);
    double difficulty = fmin(session->vardiff.difficulty, network * ROUNDING);
    bool has_changed = difficulty != session->sent[0].difficulty;
    bool is_due = has_changed || session->offer < offers->jobs[0].first ||
                  now - session->offered >= JOB_INTERVAL;
    if (!is_due || (session->offer == offers->number && !offers_add(offers, job)))
        return false;
    if (has_changed) {
        memmove(session->sent + 1, session->sent, sizeof session->sent - sizeof session->sent[0]);
        session->sent[0].first = offers->number;
        session->sent[0].difficulty = difficulty;
        workers_set_difficulty(&session->sessions->workers, session->row, difficulty);
        connection_send_new(&session->connection, stratum_difficulty_write(algorithm, difficulty));
    }
    return true;
}

static void send_offer(struct sessions *sessions, struct connection *const *connections,
                       size_t count, double now)
{
    broadcast_send(&sessions->broadcast, sessions->offers.line, connections, count);
    for (size_t i = 0; i < count; i++) {
        struct stratum_session *session = (struct stratum_session *)connections[i];
        session->offer = sessions->offers.number;
        session->offered = now;
    }
}

/* Some miners take a new difficulty at once and some with the next job, so the easier counts. */
static double difficulty_of(const struct stratum_session *session, uint32_t offer)
{
    size_t i = 0;
    while (i + 1 < DIFFICULTIES && session->sent[i].first > offer && session->sent[i + 1].first)
        i++;
    return fmin(session->sent[i].difficulty, session->sent[0].difficulty);
}

/* Returns whether the share is sound, which a stale one may be. */
static bool judge(struct stratum_session *session, struct stratum_outcome *outcome,
                  struct error *why, const struct stratum_request *request)
{
    static const struct {
        enum stratum_code code;
        const char *why;
    } answers[] = {
        [SHARE_INVALID] = {STRATUM_OTHER, NULL},
        [SHARE_LOW] = {STRATUM_TOO_EASY, NULL},
        [SHARE_DUPLICATE] = {STRATUM_DUPLICATE, "duplicate share"},
        [SHARE_STALE] = {STRATUM_STALE, "stale share: the chain has moved on"},
        [SHARE_ACCEPTED] = {STRATUM_OK, ""},
        [SHARE_BLOCK] = {STRATUM_OK, ""},
    };
    struct sessions *sessions = session->sessions;
    uint32_t offer;
    struct offered_job *offered = offers_find(&sessions->offers, &offer, request->job);
    *outcome = (struct stratum_outcome){.code = STRATUM_STALE};
    if (!offered)
        return error_set(why, "job not found");
    if (offered->blocks == BLOCKS_MAX) {
        error_format(why, "stale share: its job has given %d blocks", BLOCKS_MAX);
        return true;
    }
    outcome->code = STRATUM_OTHER;
    const struct block_job *block = offered->job->block;
    const struct block_algorithm *algorithm = block->pow.algorithm;
    struct block_share share;
    size_t fixed = offers_start_share(offered, &share, session->prefix);
    /* A block that was found for an earlier connection brings that one's prefix along. */
    bool has_prefix = stratum_share_size(request->params, block) ==
                      OFFERS_PREFIX_SIZE + offers_subscription(algorithm, 0).suffix_size;
    if (!stratum_share_read(&share, why, request->params, block,
                            has_prefix ? fixed - OFFERS_PREFIX_SIZE : fixed))
        return false;

    double difficulty = difficulty_of(session, offer);
    struct block_target target = stratum_target(
        algorithm,
        stratum_dialect_of(algorithm) == STRATUM_V1 ? difficulty * ROUNDING : difficulty);
    struct share_verdict verdict;
    share_submit(sessions->miner->jobs, &verdict, offered->job, &share, has_prefix ? NULL : &target,
                 &(struct share_finder){.name = session->name, .is_remote = true});
    if (has_prefix && verdict.result == SHARE_LOW)
        return error_set(why, "only a block may repeat the nonce prefix");
    offered->blocks += verdict.result == SHARE_BLOCK;
    double unit = stratum_unit(algorithm);
    *outcome = (struct stratum_outcome){answers[verdict.result].code, unit,
                                        fmax(difficulty, 1 / unit), verdict.work / unit};
    const char *text = answers[verdict.result].why;
    error_format(why, "%s", text ? text : verdict.why.text);
    return outcome->code == STRATUM_OK || outcome->code == STRATUM_STALE;
}

static bool submit(struct stratum_session *session, const struct stratum_request *request)
{
    if (!session->is_subscribed || !session->is_authorized) {
        reply(session, request->id,
              session->is_subscribed ? STRATUM_UNAUTHORIZED : STRATUM_UNSUBSCRIBED,
              session->is_subscribed ? "not authorized" : "not subscribed");
        return false;
    }
    struct stratum_outcome outcome;
    struct error why;
    bool is_sound = judge(session, &outcome, &why, request);
    workers_count(&session->sessions->workers, session->row, &outcome, time(NULL));
    reply(session, request->id, outcome.code, why.text);
    if (is_sound)
        vardiff_count(&session->vardiff, outcome.difficulty, clock_now());
    else if (outcome.code != STRATUM_STALE)
        note(session, LOG_LEVEL_WARN, "sent an invalid share: ", why.text);
    return is_sound;
}

static void set_difficulty(struct stratum_session *session, double difficulty)
{
    session->vardiff =
        vardiff_start(fmax(difficulty, session->least),
                      session->least > 0 ? session->least : VARDIFF_LEAST, clock_now());
}

/* A proxy may log in more than once. Each login is checked, and the first is the name. */
static void authorize(struct stratum_session *session, const struct stratum_request *request)
{
    struct sessions *sessions = session->sessions;
    const struct options *options = sessions->miner->options;
    const char *payee = options->coinbase_addr ? options->coinbase_addr
                                               : sessions->offers.jobs[0].job->block->payee_text;
    struct stratum_password password;
    char name[STRATUM_NAME_SIZE];
    struct error why;
    if (!stratum_password_read(&password, &why, request->password, options->stratum_pass) ||
        !(password.has_secret || error_set(&why, "wrong password")) ||
        !login_read(name, &why, request->worker, options->chains,
                    &nodes_chain(sessions->miner->nodes)->chain, payee)) {
        turn_away(session, request->id, STRATUM_UNAUTHORIZED, why.text);
        return;
    }
    reply(session, request->id, STRATUM_OK, NULL);
    if (session->is_authorized)
        return;
    session->is_authorized = true;
    snprintf(session->name, sizeof session->name, "%s", name[0] ? name : session->peer);
    session->row = workers_join(&sessions->workers, session->name, session->agent, time(NULL));
    session->is_fixed = password.fixed > 0;
    session->least = password.least;
    set_difficulty(session, session->is_fixed ? password.fixed : session->vardiff.difficulty);
    note(session, LOG_LEVEL_INFO, session->agent[0] ? "has logged in with " : "has logged in",
         session->agent);
}

/* Anything but a share. The first job follows the replies to subscribe and authorize, since some
 * firmware fails its login on whatever comes between. */
static void answer(struct stratum_session *session, const struct stratum_request *request,
                   const struct block_algorithm *algorithm)
{
    switch (request->kind) {
    case STRATUM_SUBSCRIBE: {
        struct stratum_subscription subscription = offers_subscription(algorithm, session->prefix);
        session->is_subscribed = true;
        log_clean(session->agent, sizeof session->agent, request->agent);
        connection_send_new(&session->connection,
                            stratum_subscription_write(request->id, &subscription));
        break;
    }
    case STRATUM_AUTHORIZE:
        authorize(session, request);
        break;
    case STRATUM_SUGGEST:
        if (!session->is_fixed)
            set_difficulty(session, request->difficulty);
        reply(session, request->id, STRATUM_OK, NULL);
        break;
    case STRATUM_EXTRANONCE_SUBSCRIBE:
        reply(session, request->id, STRATUM_OK, NULL);
        break;
    case STRATUM_SUBMIT:
    case STRATUM_NO_REQUEST:
        break;
    }
    double now = clock_now();
    if (session->is_subscribed && session->is_authorized && !session->offer &&
        prepare_offer(session, now))
        send_offer(session->sessions, &(struct connection *){&session->connection}, 1, now);
}

static bool on_line(struct connection *connection, const char *line, size_t size)
{
    struct stratum_session *session = (struct stratum_session *)connection;
    struct sessions *sessions = session->sessions;
    const struct job *job = sessions->offers.jobs[0].job;
    const struct block_algorithm *algorithm = job ? job->block->pow.algorithm : block_algorithms;
    struct stratum_request request;
    struct error why;
    bool is_share = false;
    if (!stratum_request_read(&request, &why, line, size, algorithm)) {
        bool is_stranger = !request.message && !session->is_subscribed;
        (is_stranger ? turn_away : reply)(session, request.id, STRATUM_OTHER, why.text);
    } else if (request.kind == STRATUM_SUBMIT) {
        is_share = submit(session, &request);
    } else if (!job || !sessions->has_work) {
        turn_away(session, request.id, STRATUM_OTHER, sessions->why_idle.text);
    } else if (!connection->is_mute) {
        answer(session, &request, algorithm);
    }
    json_decref(request.message);
    return is_share;
}

static void on_limit(struct connection *connection, const char *why)
{
    turn_away((struct stratum_session *)connection, NULL, STRATUM_OTHER, why);
}

static void on_end(struct connection *connection)
{
    close_session((struct stratum_session *)connection);
}

void sessions_add(struct sessions *sessions, int socket, const char *peer)
{
    static const struct connection_calls calls = {on_line, on_limit, on_end};
    struct stratum_session *session = malloc(sizeof *session);
    if (!session) {
        close(socket);
        return;
    }
    double first = sessions->miner->options->stratum_difficulty;
    *session = (struct stratum_session){
        .sessions = sessions, .opened = clock_now(), .prefix = sessions->next_prefix++};
    set_difficulty(session, first > 0 ? first : VARDIFF_FIRST);
    snprintf(session->peer, sizeof session->peer, "%s", peer);
    TAILQ_INSERT_TAIL(&sessions->all, session, link);
    sessions->count++;
    if (!connection_open(&session->connection, sessions->base, socket, &calls))
        close_session(session);
}

/* Returns whether the latest offer is due. */
static bool visit(struct stratum_session *session, double now)
{
    const struct sessions *sessions = session->sessions;
    if (connection_is_over(&session->connection, now)) {
        close_session(session);
    } else if (!session->offer) {
        if (now - session->opened > LOGIN_LIMIT)
            turn_away(session, NULL, STRATUM_OTHER, "no login within 15 seconds");
    } else if (!sessions->has_work) {
        turn_away(session, NULL, STRATUM_OTHER, sessions->why_idle.text);
    } else {
        if (!session->is_fixed)
            vardiff_revise(&session->vardiff, now);
        return prepare_offer(session, now);
    }
    return false;
}

bool sessions_visit(struct sessions *sessions)
{
    double now = clock_now();
    struct connection *due[VISITS];
    size_t count = 0;
    for (unsigned i = 0; i < VISITS && sessions->next; i++) {
        struct stratum_session *session = sessions->next;
        sessions->next = TAILQ_NEXT(session, link);
        if (visit(session, now))
            due[count++] = &session->connection;
    }
    send_offer(sessions, due, count, now);
    return sessions->next;
}
