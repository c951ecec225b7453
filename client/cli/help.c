#include "client/cli/flags.h"

#include <stdio.h>

/* help2man makes the man page from --manual, and completion.sh reads --help. */
static void print_flags(const struct flags *flags, int count)
{
    for (const struct flag *flag = flags->list; flag < flags->list + count; flag++) {
        char form[64], list[GPULA_MESSAGE_SIZE];

        snprintf(form, sizeof form, "--%.31s %s", flag->name, flag->value ? flag->value : "");
        if (flag->letter)
            printf("  -%c, %-19s  %s\n", flag->letter, form, flag->help);
        else
            printf("      %-19s  %s\n", form, flag->help);
        if (flag->field && flag->field->choices)
            printf("%27s(%s)\n", "", names_join(flag->field->choices, list, sizeof list));
    }
}

static void print_operands(void)
{
    puts("\nAn operand or FILE is a .mtx, .npy, .npz, .csv, .tsv or .txt file, perhaps gzipped;\n"
         "F.npz:NAME for one array of several; - for standard input or output; or @name for\n"
         "an object that the daemon keeps.");
}

static void print_program(struct cli *cli)
{
    struct command command;
    struct flags flags;

    puts("Usage: " PROGRAM " [OPTION]... COMMAND [OPERAND | OPTION]...\n\n"
         "Run linear algebra on this machine's GPUs, through gpulad.\n\nCommands:");
    for (size_t i = 0; command_at(i, &command); i++)
        printf("  %-10s  %s\n", command.name, command.summary);
    puts("\nOptions:");
    flags_collect(cli, &flags);
    print_flags(&flags, flags.count);
    print_operands();
}

static void print_command(struct cli *cli)
{
    const struct command *command = &cli->command;
    struct flags flags;

    printf("Usage: " PROGRAM " %s%s [OPTION]...\n\n%s: %s\n\nOptions:\n", command->name,
           command->operands, command->name, command->summary);
    flags_collect(cli, &flags);
    print_flags(&flags, flags.count);
    if (command->traits)
        print_operands();
    printf("\nExample:\n  " PROGRAM " %s%s\n", command->name, command->example);
}

static void print_manual(struct cli *cli)
{
    const struct command *command = &cli->command;
    struct flags flags;

    cli->command = (struct command){ 0 };
    print_program(cli);
    puts("\nThe exit status is 0 for ok, 1 if the work ran but fell short, 2 for bad usage or\n"
         "input, and 3 if the daemon is unreachable or refused the work.\n\n*Commands*");
    for (size_t i = 0; command_at(i, &cli->command); i++) {
        printf("\n%s%s:\n  %s\n\n  $ " PROGRAM " %s%s\n\n", command->name, command->operands,
               command->summary, command->name, command->example);
        flags_collect(cli, &flags);
        print_flags(&flags, flags.own);
    }
}

void help_print(struct cli *cli)
{
    if (cli->manual) {
        print_manual(cli);
    } else if (cli->command.name) {
        print_command(cli);
    } else {
        print_program(cli);
        puts("\nEach command has its own help:\n  " PROGRAM " solve --help");
    }
}
