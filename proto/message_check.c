/* Whether a request fits its operation's signature. Both ends of a connection ask. */
#include "proto/message.h"

#include "proto/schema.h"
#include "proto/signatures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static int text_check(const char *text, size_t size, const char *what, struct error *error)
{
    if (strnlen(text, size) == size)
        return error_set(error, GPULA_EINVAL, "%s is too long; the limit is %zu bytes", what,
                         size - 1);
    for (const char *at = text; *at; at += printable_length(at))
        if (!printable_length(at))
            return error_set(error, GPULA_EINVAL, "%s \"%s\" is not printable UTF-8", what, text);
    return 0;
}

static int option_check(const struct field *field, const gpula_options *options,
                        struct error *error)
{
    double number;

    if (field->kind == FIELD_TEXT)
        return text_check((const char *)options + field->offset, field->size, field->name, error);
    number = field->kind == FIELD_REAL ? field_real(field, options)
                                       : (double)field_integer(field, options);
    if (field->kind == FIELD_CHOICE && number != 0 && !name_of(field->choices, (int)number))
        return error_set(error, GPULA_EINVAL, "%g is not a valid %s", number, field->name);
    if (!isfinite(number) || number < 0)
        return error_set(error, GPULA_EINVAL, "%s is %g; it must be finite and not negative",
                         field->name, number);
    return 0;
}

/* Leaves room for the prefix by which others name it. */
#define MAX_OWN_NAME (GPULA_NAME_SIZE - sizeof "~4294967295/")

static int resident_check(const struct operand *operand, const char *what, struct error *error)
{
    const gpula_array *a = &operand->array;

    if (!*operand->name && !a->object)
        return error_set(error, GPULA_EINVAL, "%s is resident, but has no name or object id", what);
    if (a->type && !type_size(a->type))
        return error_set(error, GPULA_EINVAL, "%s has no valid type", what);
    if (a->format && !name_of(format_names, a->format))
        return error_set(error, GPULA_EINVAL, "%s has no valid format", what);
    return text_check(operand->name, sizeof operand->name, "the name", error);
}

static int location_check(const struct operand *operand, enum part part, const char *what,
                          bool output, struct error *error)
{
    const struct location *location = &operand->parts[part];
    size_t size = type_size(array_extent(&operand->array, part).type);

    if (location->kind == IN_OBJECT && output)
        return error_set(error, GPULA_EINVAL, "%s is an output, so its %s cannot be in an object",
                         what, name_of(part_names, part));
    if (location->kind != IN_PAYLOAD && !location->id)
        return error_set(error, GPULA_EINVAL, "%s has its %s in a buffer or object with id 0", what,
                         name_of(part_names, part));
    if (location->offset % size)
        return error_set(error, GPULA_EINVAL,
                         "%s has its %s at offset %" PRIu64 ", which is not a multiple of %zu",
                         what, name_of(part_names, part), location->offset, size);
    return 0;
}

static int operand_check(struct operand *operand, const struct parameter *parameter, bool output,
                         struct error *error)
{
    gpula_array *a = &operand->array;
    const char *what = parameter->name;

    if (array_is_sparse(a) && !(parameter->flags & MAY_BE_SPARSE))
        return error_set(error, GPULA_EINVAL, "%s must be dense, not sparse", what);
    if (a->place == GPULA_RESIDENT && output && *operand->name != '~' &&
        strnlen(operand->name, sizeof operand->name) > MAX_OWN_NAME)
        return error_set(error, GPULA_EINVAL, "the name of %s is too long; the limit is %zu bytes",
                         what, MAX_OWN_NAME);
    if (a->place == GPULA_RESIDENT)
        return resident_check(operand, what, error);
    if (a->place != GPULA_MEMORY)
        return error_set(error, GPULA_EINVAL, "%s has no valid place", what);
    if (parameter->flags & RESIDENT_ONLY)
        return error_set(error, GPULA_EINVAL, "%s must be resident", what);
    if (array_check(a, what, error))
        return error->status;
    if (parameter->flags & SCALAR && (a->rows != 1 || a->cols != 1 || a->batch != 1))
        return error_set(error, GPULA_EINVAL, "%s must be a scalar: one 1 x 1 array", what);
    if (parameter->flags & SCALAR && operand->parts[PART_VALUES].kind == IN_OBJECT)
        return error_set(error, GPULA_EINVAL,
                         "%s is a scalar, so it can be an object but not lie in one", what);
    for (int part = 0; part < array_parts(a); part++)
        if (location_check(operand, part, what, output, error))
            return error->status;
    return 0;
}

static int operands_check(struct request *request, bool output, struct error *error)
{
    const struct signature *signature = &signatures[request->op];
    const struct parameter *parameters = output ? signature->out : signature->in;
    struct operand *operands = output ? request->out : request->in;
    const char *side = output ? "output" : "input";

    for (int i = 0; i < (output ? GPULA_MAX_OUTPUTS : GPULA_MAX_INPUTS); i++) {
        if (!operands[i].given) {
            if (parameters[i].name && !(parameters[i].flags & OPTIONAL))
                return error_set(error, GPULA_EINVAL, "%s needs the %s %s",
                                 name_of(op_names, request->op), side, parameters[i].name);
        } else if (!parameters[i].name) {
            return error_set(error, GPULA_EINVAL, "%s has no %s at index %d",
                             name_of(op_names, request->op), side, i);
        } else if (operand_check(&operands[i], &parameters[i], output, error)) {
            return error->status;
        }
    }
    return 0;
}

/* The members that only the plumbing operations use. */
static int arguments_check(const struct request *request, struct error *error)
{
    gpula_op op = request->op;
    bool targets = op == GPULA_OP_CANCEL || op == GPULA_OP_PROGRESS || op == GPULA_OP_ABORT ||
                   op == GPULA_OP_REGISTER || op == GPULA_OP_UNREGISTER;
    const struct {
        const char *name;
        uint64_t value;
        bool taken, needed;
    } arguments[] = {
        { "target", request->target, targets, targets },
        { "bytes", request->bytes, op == GPULA_OP_REGISTER, op == GPULA_OP_REGISTER },
        { "first", request->first, op == GPULA_OP_WRITE || op == GPULA_OP_READ, false },
        { "part", request->part, op == GPULA_OP_READ, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(arguments); i++)
        if (arguments[i].value ? !arguments[i].taken : arguments[i].needed)
            return error_set(error, GPULA_EINVAL,
                             arguments[i].needed ? "%s needs %s, other than 0" : "%s takes no %s",
                             name_of(op_names, op), arguments[i].name);
    return 0;
}

int request_check(struct request *request, struct error *error)
{
    if (!request->id)
        return error_set(error, GPULA_EINVAL, "a request's id cannot be 0");
    if ((unsigned)request->op >= OP_COUNT)
        return error_set(error, GPULA_EINVAL, "there is no operation number %d", request->op);
    if (operands_check(request, false, error) || operands_check(request, true, error) ||
        arguments_check(request, error))
        return error->status;
    for (const struct field *field = option_fields; field->name; field++)
        if (field_applies(field, signatures[request->op].groups) &&
            option_check(field, &request->options, error))
            return error->status;
    /* The only resident output whose shape does not follow from the inputs. */
    if (request->op == GPULA_OP_RESERVE)
        return array_check(&request->out[0].array, signatures[request->op].out[0].name, error);
    return 0;
}
