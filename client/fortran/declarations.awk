# Writes the Fortran module. The first input is <gpula.h> after the preprocessor; its enums, structs
# and functions replace the line @DECLARATIONS@ of the second.

BEGIN {
    scalar["int"] = "integer(c_int)"
    scalar["int32_t"] = scalar["uint32_t"] = "integer(c_int32_t)"
    scalar["int64_t"] = scalar["uint64_t"] = "integer(c_int64_t)"
    scalar["size_t"] = "integer(c_size_t)"
    scalar["double"] = "real(c_double)"
    scalar["char"] = "character(kind=c_char)"
}

NR == FNR && /^# [0-9]/ { ours = $3 ~ /\/gpula[a-z_]*\.h"$/; next }
NR == FNR { if (ours && !/^#/) header = header " " $0; next }
/@DECLARATIONS@/ { translate(header); next }
{ print }

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Sets `type`, `stars`, `name`, `length_` and `is_const` from the likes of "const char *name[4]".
function parse(declaration,    words) {
    length_ = ""
    if (match(declaration, /\[.*\]/)) {
        length_ = "(" substr(declaration, RSTART + 1, RLENGTH - 2) ")"
        declaration = substr(declaration, 1, RSTART - 1)
    }
    stars = gsub(/\*/, " ", declaration)
    is_const = sub(/^ *const /, "", declaration)
    if (split(declaration, words, " ") == 2)
        type = words[1]
    name = words[2] == "" ? words[1] : words[2]
}

function by_value() {
    if (stars)
        return "type(c_ptr)"
    if (type in structs)
        return "type(" type ")"
    if (!(type in scalar)) {
        print "declarations.awk: no Fortran type for " type " " name > "/dev/stderr"
        exit 1
    }
    return scalar[type]
}

function write_enum(body,    count, i, constants, words) {
    print "  enum, bind(c)"
    count = split(body, constants, ",")
    for (i = 1; i <= count; i++)
        if (split(constants[i], words, " ")) {
            print "    enumerator :: " trim(constants[i])
            taken[tolower(words[1])]
        }
    print "  end enum\n"
}

function write_struct(struct, body,    count, i, members, zero) {
    print "  type, bind(c) :: " struct
    count = split(body, members, /[;,]/)
    for (i = 1; i < count; i++) {
        parse(members[i])
        zero = stars ? "c_null_ptr" : type == "char" ? "c_null_char" : "0"
        print "    " by_value() " :: " name length_ " = " zero
    }
    print "  end type\n"
    structs[struct]
}

# A pointer to a struct may be left out, which passes NULL.
function argument() {
    if (stars == 1 && type in structs)
        return "type(" type "), optional" (is_const ? ", intent(in)" : "") " :: " name
    if (stars == 1 && type == "char")
        return scalar[type] " :: " name "(*)"
    if (stars == 1 && type in scalar)
        return scalar[type] " :: " name
    return by_value() (stars == 2 ? "" : ", value") " :: " name
}

function write_function(head, list,    count, i, arguments, names, lines, kind, c_name) {
    count = list == "void" ? 0 : split(list, arguments, ",")
    for (i = 1; i <= count; i++) {
        parse(arguments[i])
        names = names (i == 1 ? "" : ", ") name
        lines = lines "      " argument() "\n"
    }
    parse(head)
    c_name = name
    if (name in taken) # Fortran cannot tell gpula_adjoint from GPULA_ADJOINT
        name = name "_of"
    kind = type == "void" && !stars ? "subroutine" : "function"
    if (kind == "function")
        lines = lines "      " by_value() " :: " name "\n"
    printf "  interface\n    %s %s(%s) &\n        bind(c, name='%s')\n", kind, name, names, c_name
    printf "      import\n%s    end %s\n  end interface\n\n", lines, kind
}

function write_statement(text,    parts, words) {
    split(text, parts, /[{}]/)
    split(text, words, " ")
    if (text ~ /^(typedef )?enum/) {
        write_enum(parts[2])
        scalar[words[3]] = scalar["int"]
    } else if (text ~ /^typedef struct .*[{]/) {
        write_struct(words[3], parts[2])
    } else if (words[1] == "typedef" && words[2] in scalar) {
        scalar[words[3]] = scalar[words[2]]
    } else if (words[1] != "typedef" && split(text, parts, /[()]/) == 3) {
        write_function(parts[1], parts[2])
    }
}

# Inline functions are passed over: the module has constructors of its own.
function translate(text,    depth, i, letter, statement) {
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        depth += (letter == "{") - (letter == "}")
        if (!depth && letter == ";")
            write_statement(trim(statement))
        if (!depth && (letter == ";" || (letter == "}" && statement ~ /^ *static/)))
            statement = ""
        else
            statement = statement letter
    }
}
