#include "daemon/call.h"

#include "daemon/buffer.h"
#include "daemon/catalog.h"
#include "daemon/chore.h"
#include "proto/fields.h"
#include "proto/names.h"

#include <inttypes.h>

enum { OPERANDS = GPULA_MAX_INPUTS + GPULA_MAX_OUTPUTS };

/* One operand, as the request, the job and linalg each see it. */
struct view {
    const char *name;
    bool is_output;
    bool is_changed; /* the one exception to immutable values: the first input of `write` */
    const struct operand *operand;
    struct binding *binding;
    struct la_operand *la;
};

/* Counts through the inputs and then the outputs. */
static struct view view_of(struct job *job, int i)
{
    const struct signature *signature = &signatures[job->request.op];
    int o = i - GPULA_MAX_INPUTS;

    if (o >= 0)
        return (struct view){ .name = signature->out[o].name,
                              .is_output = true,
                              .operand = &job->request.out[o],
                              .binding = &job->out[o],
                              .la = &job->call.out[o] };
    return (struct view){ .name = signature->in[i].name,
                          .is_changed = job->request.op == GPULA_OP_WRITE && i == 0,
                          .operand = &job->request.in[i],
                          .binding = &job->in[i],
                          .la = &job->call.in[i] };
}

static size_t part_span(const struct operand *operand, enum part part)
{
    return extent_span(array_extent(&operand->array, part));
}

static int check_fit(struct job *job, struct view v, enum part part, const char *place, size_t room)
{
    uint64_t offset = v.operand->parts[part].offset;
    size_t span = part_span(v.operand, part);

    if (offset <= room && span <= room - offset)
        return 0;
    return error_set(&job->error, GPULA_EINVAL,
                     "%s (%s) needs %zu bytes at offset %" PRIu64 ", but its %s has %zu", v.name,
                     name_of(part_names, part), span, offset, place, room);
}

/* ---- On arrival ---- */

static int grow_reply(struct job *job, struct view v, enum part part)
{
    uint64_t offset = v.operand->parts[part].offset;
    size_t span = part_span(v.operand, part);

    if (offset > FRAME_MAX_PAYLOAD || span > FRAME_MAX_PAYLOAD - offset)
        return error_set(&job->error, GPULA_ELIMIT,
                         "%s needs %zu bytes at offset %" PRIu64 " of the reply; the limit is %zu",
                         v.name, span, offset, FRAME_MAX_PAYLOAD);
    job->reply_bytes = MAX(job->reply_bytes, offset + span);
    return 0;
}

static int prepare_part(struct job *job, struct view v, enum part part)
{
    const struct location *at = &v.operand->parts[part];
    struct slot_key key;

    if (at->kind == IN_PAYLOAD)
        return v.is_output ? grow_reply(job, v, part)
                           : check_fit(job, v, part, "payload", job->payload_bytes);
    key = (struct slot_key){ .id = at->id,
                             .kind = at->kind == IN_BUFFER ? SLOT_BUFFER : SLOT_OBJECT };
    return job_claim(job, &key, false, &v.binding->slots[part]);
}

int call_claim_objects(struct job *job)
{
    /* Outputs first, so that they fail with the job even if an input is one slot too many. */
    for (int i = OPERANDS - 1; i >= 0; i--) {
        struct view v = view_of(job, i);

        if (operand_is_resident(v.operand) &&
            job_claim_operand(job, v.operand, v.is_output || v.is_changed, &v.binding->slots[0]))
            return job->error.status;
    }
    return 0;
}

int call_prepare(struct job *job)
{
    if (call_claim_objects(job))
        return job->error.status;
    for (int i = 0; i < OPERANDS; i++) {
        struct view v = view_of(job, i);

        for (int part = 0; part < operand_located_parts(v.operand); part++)
            if (prepare_part(job, v, part))
                return job->error.status;
    }
    return 0;
}

/* ---- In the job's turn ---- */

/* Checks that a slot can be read, and takes hold of its value if it is an object's. */
static int hold(struct job *job, struct view v, enum part part)
{
    struct slot *slot = v.binding->slots[part];
    struct value *value = slot->key.kind == SLOT_NAME
                              ? catalog_lookup(job->connection->user, &slot->key)
                              : slot->value;

    if (slot->failure.status) {
        job->error = slot->failure;
        return job->error.status;
    }
    if (!value && !slot->buffer)
        return slot_not_found(slot, &job->error);
    if (value)
        v.binding->values[part] = value_ref(value);
    if (!v.is_changed)
        slot->reserved = false;
    return 0;
}

static int bind_part(struct job *job, struct view v, enum part part)
{
    const struct slot *slot = v.binding->slots[part];
    const struct value *value;
    char *base = NULL;

    if (slot && hold(job, v, part))
        return job->error.status;
    value = v.binding->values[part];
    if (value) {
        const gpula_array *object = la_array_describe(value->array);

        if (array_is_sparse(object))
            return error_set(&job->error, GPULA_EINVAL, "%s lies in an object that is not dense",
                             v.name);
        if (check_fit(job, v, part, "object", extent_span(array_extent(object, PART_VALUES))))
            return job->error.status;
        base = la_array_values(value->array);
    } else if (slot) {
        if (check_fit(job, v, part, "buffer", slot->buffer->bytes))
            return job->error.status;
        base = slot->buffer->memory;
    } else if (!v.is_output) {
        base = job->payload;
    }
    *array_pointer(&v.la->array, part) = base ? base + v.operand->parts[part].offset : NULL;
    v.la->pinned &= slot && slot->buffer && slot->buffer->pinned_by;
    return 0;
}

static int refuse_change(struct job *job, struct view v)
{
    return error_set(&job->error, GPULA_EDENIED, "\"%s\" is another user's to change",
                     v.operand->name);
}

static int bind_resident_output(struct job *job, struct view v)
{
    if (job_is_stranger_to(job, v.binding->slots[0]))
        return refuse_change(job, v);
    v.binding->values[0] = value_new(NULL);
    if (!v.binding->values[0])
        return error_set(&job->error, GPULA_ENOMEM, "no memory to keep track of an output");
    return 0;
}

static int bind_operand(struct job *job, struct view v)
{
    v.la->given = true;
    v.la->array = v.operand->array;
    v.la->pinned = !operand_is_resident(v.operand);
    for (int part = 0; part < operand_located_parts(v.operand); part++)
        if (bind_part(job, v, part))
            return job->error.status;
    if (!operand_is_resident(v.operand))
        return 0;
    if (v.is_output)
        return bind_resident_output(job, v);
    if (hold(job, v, 0))
        return job->error.status;
    if (job->request.op == GPULA_OP_UPDATE && v.binding == job->in &&
        job_is_stranger_to(job, v.binding->slots[0]))
        return refuse_change(job, v);
    v.la->resident = v.binding->values[0]->array;
    return 0;
}

int call_bind(struct job *job)
{
    struct view first = view_of(job, 0);

    job->call.op = job->request.op;
    job->call.options = job->request.options;
    job->call.first = job->request.first;
    job->call.part = job->request.part;
    for (int i = 0; i < OPERANDS; i++)
        if (view_of(job, i).operand->given && bind_operand(job, view_of(job, i)))
            return job->error.status;
    if (first.is_changed && !first.binding->slots[0]->reserved)
        return error_set(&job->error, GPULA_EINVAL,
                         "write needs an unnamed object from reserve that no request has read");

    job->effort = la_effort(&job->call);
    return 0;
}

/* ---- On a worker's thread ---- */

/* Zeros, so that gaps and unwritten outputs show nothing of earlier requests. */
static int make_reply_payload(struct job *job)
{
    if (!job->reply_bytes || job->reply_payload)
        return 0;
    job->reply_payload = calloc(1, job->reply_bytes);
    if (!job->reply_payload)
        return error_set(&job->error, GPULA_ENOMEM, "no memory for a reply of %zu bytes",
                         job->reply_bytes);
    for (int o = 0; o < GPULA_MAX_OUTPUTS; o++) {
        const struct operand *out = &job->request.out[o];

        for (int part = 0; part < operand_located_parts(out); part++)
            if (out->parts[part].kind == IN_PAYLOAD)
                *array_pointer(&job->call.out[o].array, part) =
                    job->reply_payload + out->parts[part].offset;
    }
    return 0;
}

void call_execute(struct job *job, struct la_queue *q)
{
    double waited = now_seconds() - job->arrived;
    gpula_report *report = &job->call.report;

    if (make_reply_payload(job))
        return;
    la_execute(q, &job->call);
    report->queue_seconds = waited;
    memcpy(report->device, job->device->name, sizeof report->device);
    for (int o = 0; o < GPULA_MAX_OUTPUTS; o++)
        if (job->out[o].values[0] && report->status >= 0) {
            job->out[o].values[0]->device = job->device;
            job->out[o].values[0]->array = job->call.out[o].resident;
        }
}

/* ---- Afterwards ---- */

static int store(struct job *job, struct slot *slot, struct value *value, struct error *error)
{
    struct connection *c = job->connection;

    if (slot->key.kind == SLOT_OBJECT) {
        value_unref(slot->value, NULL);
        slot->value = value_ref(value);
        slot->reserved = job->request.op == GPULA_OP_RESERVE;
    } else if (c->state == CONNECTION_CLOSED && job->call.report.status) {
        return 0; /* nobody would be told that the name had a worse value */
    } else if (catalog_publish(c->user, slot->key.name, value, &job->request.options,
                               job->request.op == GPULA_OP_UPDATE, error)) {
        return error->status;
    }
    slot->failure.status = 0;
    job_claim_on(job, slot)->fulfilled = true;
    return 0;
}

void call_conclude(struct job *job, struct reply *reply)
{
    const gpula_report *report = &job->call.report;

    for (int o = 0; o < GPULA_MAX_OUTPUTS && !job->error.status; o++) {
        struct value *value = job->out[o].values[0];

        if (value && value->array)
            store(job, job->out[o].slots[0], value, &job->error);
    }
    if (report->status && !job->error.status)
        error_set(&job->error, report->status, "%s", report->message);

    reply->report = *report;
    reply->report.status = job->error.status;
    if (job->error.status < 0 || (job->error.status && !job->call.results[0].type))
        report_mark_unmeasured(&reply->report);
    memcpy(reply->report.message, job->error.message, sizeof job->error.message);
    if (job->error.status >= 0) {
        memcpy(reply->out, job->call.results, sizeof reply->out);
    } else {
        chore_free(job->reply_payload, job->reply_bytes);
        job->reply_payload = NULL;
    }
}

void call_release(struct job *job)
{
    for (int i = 0; i < OPERANDS; i++)
        for (int part = 0; part < PART_COUNT; part++)
            value_unref(view_of(job, i).binding->values[part], NULL);
}
