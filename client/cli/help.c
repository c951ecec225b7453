#include "client/cli/flags.h"

#include <stdio.h>

static void print_flag(const struct flag *flag)
{
    char form[64], list[GPULA_MESSAGE_SIZE];

    snprintf(form, sizeof form, "--%s %s", flag->name, flag->value ? flag->value : "");
    if (flag->letter)
        printf("  -%c, %-20s %s\n", flag->letter, form, flag->help);
    else
        printf("      %-20s %s\n", form, flag->help);
    if (flag->field && flag->field->choices)
        printf("%27s(%s)\n", "", names_join(flag->field->choices, list, sizeof list));
}

static void print_commands(void)
{
    struct command command;

    puts("usage: " PROGRAM " [OPTION]... COMMAND [OPERAND | OPTION]...\n\nCommands:");
    for (size_t i = 0; command_at(i, &command); i++)
        printf("  %-10s %s\n", command.name, command.summary);
}

void help_print(struct cli *cli)
{
    const struct command *command = &cli->command;
    struct flags flags;

    if (command->name)
        printf("usage: " PROGRAM " %s%s [OPTION]...\n\n%s: %s\n", command->name, command->operands,
               command->name, command->summary);
    else
        print_commands();
    puts("\nOptions:");
    flags_collect(cli, &flags);
    for (int i = 0; i < flags.count; i++)
        print_flag(&flags.list[i]);
    if (command->traits || !command->name)
        puts("\nAn operand or FILE is a .mtx, .mtx.gz or .npy file, - for standard input or "
             "output,\n"
             "or @name for an object that the daemon keeps.");
    if (command->name)
        printf("\nExample:\n  " PROGRAM " %s%s\n", command->name, command->example);
    else
        puts("\nEach command has its own help:\n  " PROGRAM " solve --help");
}
