#include "client/cli/flags.h"

#include "client/cli/meter.h"
#include "client/cli/numbers.h"
#include "client/cli/suggest.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#define FIRST_LONG_CODE (UCHAR_MAX + 1) /* getopt's code for flag i is this plus i */
#define OPERAND_CODE 1
#define NEGATIVE_NUMBERS "0::1::2::3::4::5::6::7::8::9::.::" /* getopt takes -2.5 as one flag */
#define DEFAULT_MAX_BYTES (4 * GIB)

#define MEMBER(member) offsetof(struct cli, member), sizeof((struct cli *)0)->member

/* The integers come last in the list of types, so with no names they end this table. */
#define UNLESS_INTEGER(id, text, ...) { GPULA_##id, GPULA_##id < GPULA_I32 ? (text) : NULL },
static const struct name floating_names[] = { GPULA_TYPES(UNLESS_INTEGER) };

static const struct field type_field = {
    "type", FIELD_CHOICE, MEMBER(type), floating_names, .help = "convert inputs to this type",
};
static const struct field max_bytes_field = {
    "max_bytes",
    FIELD_INTEGER,
    MEMBER(reading.max_bytes),
    .help = "limit on an input that is inflated, piped or made dense (4 GiB)",
};
static const struct name decimal_names[] = { { DECIMAL_POINT, "point" },
                                             { DECIMAL_COMMA, "comma" },
                                             { 0 } };
static const struct field text_fields[] = {
    { "decimal", FIELD_CHOICE, MEMBER(reading.decimal), decimal_names,
      .help = "the decimal mark of delimited text" },
    { "skip_lines", FIELD_INTEGER, MEMBER(reading.skip_lines),
      .help = "lines above the first row of delimited text" },
};

/* ---- The flags of a command ---- */

static struct flag *add(struct flags *flags, const char *name, const char *value, const char *help,
                        void *target)
{
    struct flag *flag = &flags->list[flags->count++];

    assert(flags->count <= MAX_FLAGS);
    *flag = (struct flag){ .value = value, .help = help, .target = target };
    snprintf(flag->name, sizeof flag->name, "%s", name);
    for (char *at = flag->name; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

static void add_field(struct flags *flags, const struct field *field, void *object)
{
    const char *value = field->kind == FIELD_INTEGER ? "N"
                        : field->kind == FIELD_REAL  ? "X"
                                                     : "NAME";

    add(flags, field->name, value, field->help, object)->field = field;
}

static void add_options(struct cli *cli, struct flags *flags, unsigned groups)
{
    for (const struct field *field = option_fields; field->name; field++)
        if (groups ? field->group & groups : !field->group)
            add_field(flags, field, &cli->options);
}

static void add_output(struct cli *cli, struct flags *flags, bool several)
{
    const char *help = several ? "write the result here, or every output if FILE is an .npz"
                               : "write the result here";

    add(flags, "output", "FILE", help, &cli->output)->letter = 'o';
}

static void add_signature(struct cli *cli, struct flags *flags, const struct signature *s)
{
    if (s->out[0].name && !(s->out[0].flags & RESIDENT_ONLY))
        add_output(cli, flags, s->out[1].name);
    for (int i = 0; i < GPULA_MAX_OUTPUTS && s->out[i].name; i++)
        if (i != compute_main_output(s))
            add(flags, s->out[i].name, "FILE", "write this output here", &cli->out[i]);
    for (int i = 0; i < GPULA_MAX_INPUTS && s->in[i].name; i++) {
        bool scalar = s->in[i].flags & SCALAR;

        if (s->in[i].flags & OPTIONAL)
            add(flags, s->in[i].name, scalar ? "Z" : "FILE",
                scalar ? "a number, such as 2.5 or 1+2j, or @name" : "read this input from here",
                &cli->in[i]);
    }
    if (s->groups)
        add_options(cli, flags, s->groups);
}

void flags_collect(struct cli *cli, struct flags *flags)
{
    const struct command *command = &cli->command;

    flags->count = 0;
    if (command->signature)
        add_signature(cli, flags, command->signature);
    if (command->traits & GENERATES) {
        add_output(cli, flags, false);
        add(flags, "rhs", "FILE", "write the right-hand side here", &cli->out[1]);
    }
    if (command->traits & PLOTS)
        add(flags, "plot", "FILE.svg",
            command->signature ? "draw the residual at each step" : "draw where the entries are",
            &cli->plot);
    if (command->traits & WRITES_FILES)
        add(flags, "format", "ENDING", "write files as if their names ended so", &cli->ending);
    if (command->traits & (READS_FILES | GENERATES))
        add_field(flags, &type_field, cli);
    for (size_t i = 0; command->traits & READS_FILES && i < ARRAY_LEN(text_fields); i++)
        add_field(flags, &text_fields[i], cli);
    if (command->traits)
        add_field(flags, &max_bytes_field, cli);
    flags->own = flags->count;
    add_options(cli, flags, 0);
    add(flags, "socket", "PATH", "the daemon's socket", &cli->socket);
    add(flags, "no-start", NULL, "never start a daemon", &cli->no_start);
    add(flags, "json", NULL, "print one JSON object", &cli->json);
    add(flags, "help", NULL, "show this help", &cli->help)->letter = 'h';
    add(flags, "manual", NULL, "show the help of every command", &cli->manual);
    add(flags, "version", NULL, "show the version", &cli->version);
}

/* ---- Their values ---- */

static bool parse_field(const struct field *field, const char *text, void *member)
{
    size_t length = strlen(text);
    const struct name *choice;
    double *real = member;

    switch (field->kind) {
    case FIELD_INTEGER:
        return count_parse(text, text + length, member) == text + length;
    case FIELD_REAL:
        return real_parse(text, text + length, real) == text + length && isfinite(*real) &&
               *real >= 0;
    case FIELD_CHOICE:
        if ((choice = name_find(field->choices, text, length)))
            *(int *)member = choice->value;
        return choice;
    case FIELD_TEXT:
        return (size_t)snprintf(member, field->size, "%s", text) < field->size;
    }
    return false;
}

static int set_flag(const struct flag *flag, const char *text, struct error *error)
{
    static const char *const wanted[] = {
        [FIELD_INTEGER] = "a whole number, 0 or more",
        [FIELD_REAL] = "a finite number, 0 or more",
        [FIELD_TEXT] = "a shorter name",
    };
    const struct field *field = flag->field;
    char list[GPULA_MESSAGE_SIZE];

    if (!flag->value)
        *(bool *)flag->target = true;
    else if (!*text)
        return error_set(error, GPULA_EINVAL, "the value of --%s is empty", flag->name);
    else if (!field)
        *(const char **)flag->target = text;
    else if (!parse_field(field, text, (char *)flag->target + field->offset))
        return error_set(
            error, GPULA_EINVAL, "--%s cannot be '%.60s'; it takes %s", flag->name, text,
            field->choices ? names_join(field->choices, list, sizeof list) : wanted[field->kind]);
    return 0;
}

/* ---- The command line ---- */

static const struct flag *flag_of_code(const struct flags *flags, int code)
{
    for (int i = 0; code && i < flags->count; i++)
        if (code == FIRST_LONG_CODE + i || code == flags->list[i].letter)
            return &flags->list[i];
    return NULL;
}

static int bad_flag(struct cli *cli, const struct flags *flags, const char *word)
{
    const struct flag *flag = flag_of_code(flags, optopt);
    const char *name = cli->command.name;
    struct suggestion hint = { .typed = word + strspn(word, "-") };
    char see[64];

    if (flag)
        return error_set(&cli->error, GPULA_EINVAL, "--%s %s value", flag->name,
                         flag->value ? "needs a" : "takes no");
    for (int i = 0; i < flags->count; i++)
        suggest_offer(&hint, flags->list[i].name);
    if (!name)
        return error_set(&cli->error, GPULA_EINVAL,
                         "'%.60s' is not an option that can precede the command%s", word,
                         suggest_text(&hint, "--", ""));
    snprintf(see, sizeof see, "; see " PROGRAM " %s --help", name);
    return error_set(&cli->error, GPULA_EINVAL, "%s has no option '%.60s'%s", name, word,
                     suggest_text(&hint, "--", see));
}

/* Reads flags up to the command if it is not yet known, else to the end, gathering operands. */
static int parse_pass(struct cli *cli, int argc, char **argv)
{
    struct option options[MAX_FLAGS + 1] = { { 0 } };
    const char *letters = cli->command.name ? "-ho:" NEGATIVE_NUMBERS : "+h";
    struct flags flags;

    flags_collect(cli, &flags);
    for (int i = 0; i < flags.count; i++)
        options[i] = (struct option){ flags.list[i].name,
                                      flags.list[i].value ? required_argument : no_argument, NULL,
                                      FIRST_LONG_CODE + i };
    optind = opterr = 0;
    for (int code, word = 1; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;
         word = optind) {
        const struct flag *flag = flag_of_code(&flags, code);

        if (code == OPERAND_CODE)
            argv[++cli->operand_count] = optarg;
        else if (code == '.' || (code >= '0' && code <= '9'))
            argv[++cli->operand_count] = argv[word];
        else if (flag ? set_flag(flag, optarg, &cli->error) : bad_flag(cli, &flags, argv[word]))
            return cli->error.status;
    }
    while (cli->command.name && optind < argc)
        argv[++cli->operand_count] = argv[optind++];
    cli->operands = argv + 1;
    return 0;
}

static int find_command(struct cli *cli, const char *name)
{
    struct suggestion hint = { .typed = name };

    for (size_t i = 0; command_at(i, &cli->command); i++) {
        if (!strcmp(cli->command.name, name))
            return 0;
        suggest_offer(&hint, cli->command.name);
    }
    return error_set(&cli->error, GPULA_EINVAL, "there is no command '%.60s'%s", name,
                     suggest_text(&hint, "", "; see " PROGRAM " --help"));
}

int flags_parse(struct cli *cli, int argc, char **argv)
{
    const struct command *command = &cli->command;

    cli->options = gpula_default_options();
    cli->options.progress = meter_is_on();
    cli->reading = (struct reading){ DEFAULT_MAX_BYTES, .skip_lines = -1 };

    /* A mistake that comes before --json is reported in JSON too. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        cli->json |= !strcmp(argv[i], "--json");
    if (parse_pass(cli, argc, argv))
        return cli->error.status;
    if (optind < argc &&
        (find_command(cli, argv[optind]) || parse_pass(cli, argc - optind, argv + optind)))
        return cli->error.status;
    cli->help |= cli->manual;
    if (cli->help || cli->version)
        return 0;
    if (!command->name)
        return error_set(&cli->error, GPULA_EINVAL, "give a command; see " PROGRAM " --help");
    if (cli->operand_count < command->least || cli->operand_count > command->most)
        return error_set(&cli->error, GPULA_EINVAL, "too %s operands; usage: " PROGRAM " %s%s",
                         cli->operand_count < command->least ? "few" : "many", command->name,
                         command->operands);
    return 0;
}
