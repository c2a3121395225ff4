/* A target is what the user named as TARGET: a compiled file, a source file or a project. It has units, the
 * things that it can build, and may have variants, such as the runtimes on which C# can run. A unit is built
 * to a recipe. Callers ask what a target can do, and never which kind it is. */
#pragma once

#include "base/context.h"
#include "module/body.h"

typedef enum {
    HL_PURPOSE_LIST,
    HL_PURPOSE_RUN,
    HL_PURPOSE_BENCH, /* a project's benchmarks if it has any, with no arguments of ours; else as for a run */
} HlPurpose;

/* The kinds of target in a Cargo package, in the order in which they are tried. */
typedef enum {
    HL_CARGO_BIN,
    HL_CARGO_LIB,
    HL_CARGO_BENCH,
    HL_CARGO_EXAMPLE,
    HL_CARGO_TEST,
    HL_CARGO_KINDS
} HlCargoKind;

/* What the user said of the build. All zeros is the default. */
typedef struct {
    const char *package;
    const char *named[HL_CARGO_KINDS]; /* --bin NAME */
    gboolean every[HL_CARGO_KINDS];    /* --bins, --lib */
    gboolean workspace;
    GPtrArray *features;
    gboolean all_features;
    gboolean no_default_features;
    const char *profile;
    const char *triple;
    const char *manifest_path;
    const char *target_dir;
    GPtrArray *configs;
    gboolean release;
    gboolean locked;
    gboolean offline;
    gboolean frozen;

    const char *runtime; /* for C#: names, separated by commas */
    const char *cpu;
    const char *flags; /* more for the compiler, quoted as for a shell */
    const char *with;  /* the same, but it may start with another compiler */
    /* The compiler also says why it did not vectorise or inline. That is a build of its own, with the same
     * code. */
    gboolean wants_remarks;
    const char *
        original; /* for a copy of a project: the root of the one whose build folder has the user's options */
    const char *compiled_in; /* for a source file: the build folder whose compile_commands.json has it */
} HlBuildOptions;

typedef struct {
    const char *name;       /* TARGET as typed */
    char *const *arguments; /* for the program; may be NULL */
    HlPurpose purpose;
    HlBuildOptions build;
    const char *function; /* FUNCTION as typed, or NULL */
} HlTargetRequest;

typedef struct {
    char *path; /* the file to execute, or to list */
    GStrv argv;
    GStrv environment;  /* NULL for our own */
    char *folder;       /* to run in; NULL for our own */
    char *command;      /* how the run is called in a recording */
    guint runs;         /* under a recorder, how often it is run if that is more than once */
    gboolean is_silent; /* under a recorder, its standard streams are /dev/null */
    const char
        *runner;       /* the benchmark runner that it needs, where its file would not show that; else NULL */
    const char *input; /* under `bench`, a file for its standard input; or NULL. Borrowed */
    /* Where `path` is only a runtime: the user's own code, which is one of `argv`. Else NULL. For a bench,
     * `parts` then has the files of its build, relative to its folder. */
    char *assembly;
    GStrv parts;
    char *harness; /* for a bench of a whole .NET program: the assembly with our startup hook */
} HlProgram;

/* One thing that a target can build. */
typedef struct {
    char *label;         /* how the user would choose it: "--bin server" */
    char *source;        /* the file at which its source starts; NULL if it is not built by us */
    gboolean is_library; /* so it is not linked, and lacks what only its users would make */
    gboolean is_extra;   /* worth building only for a function that its source names */
    gboolean is_benchmark;
    gboolean uses_criterion;
    char *const *files;   /* its source files, if they are not those around `source`; else NULL */
    gconstpointer detail; /* the kind's own */
} HlUnit;

/* Every step up changes the code more, so only the first is ever run. */
typedef enum { HL_KEEP_NOTHING, HL_KEEP_FUNCTIONS, HL_KEEP_INSTANCES } HlKeep;

typedef enum { HL_EMIT_CODE, HL_EMIT_LLVM_IR, HL_EMIT_MIR } HlEmit;

typedef enum {
    HL_INLINE_AS_USUAL,
    /* Every function that is called gets a symbol. Only a C or C++ program is still optimised otherwise. */
    HL_INLINE_NOTHING,
    /* The recipe's `real_calls` are not inlined, as far as the compiler can be told so. */
    HL_INLINE_THE_REST,
} HlInlining;

/* Which of a JIT's compilations. The names are the values of --tier. */
#define HL_TIER_NAMES "final|all|full-opts|tier0|osr|tier1"
typedef enum { HL_TIER_FINAL, HL_TIER_ALL, HL_TIER_FULL_OPTS, HL_TIER_0, HL_TIER_OSR, HL_TIER_1 } HlTier;

/* All zeros is the usual build. */
typedef struct {
    HlKeep keep;
    HlEmit emit;
    const char *variant;     /* from hl_target_variants */
    HlTier tier;             /* for hl_target_generate, as are */
    const char *types;       /* the arguments of a generic, separated by commas */
    HlInlining inlining;     /* for a program that is to be run, if hl_target_controls_inlining */
    char *const *real_calls; /* linkage names, as a build with HL_INLINE_NOTHING has them */
} HlRecipe;

typedef struct HlTargetKind HlTargetKind;

typedef struct {
    const HlTargetKind *kind;
    const HlContext *context;
    HlTargetRequest request;
    GArray *units; /* HlUnit: those that suit the request, the likeliest first; never empty */
    char *file;    /* the source file that TARGET names, as an absolute path; or NULL */
    char *root;    /* the folder from which the compiler's relative paths start; or NULL */
    gpointer state;
    GString *remarks; /* with `wants_remarks`: all that the compiler printed in the builds so far */
} HlTarget;

/* Builds nothing yet. Borrows what the request points to. */
HlTarget *hl_target_open(const HlTargetRequest *request, const HlContext *context, GError **error);
void hl_target_free(HlTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlTarget, hl_target_free)

/* Compiles only what has changed. For a listing only `path` is set. NULL with no error means that the
 * target cannot be rebuilt to keep more. */
HlProgram *hl_target_build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error);

/* The names of the variants that the user chose. It is empty for a target that has only one, without a name.
 * This may build the target. */
GStrv hl_target_variants(HlTarget *target, GError **error);

/* Says why one variant is left out, while the others go on. */
void hl_target_warn_of_variant(const HlTarget *target, const char *variant, const GError *cause);

/* With `wants_remarks`, after a build: makes sure that `remarks` has those about a body of that build. */
gboolean hl_target_add_remarks(HlTarget *target, const HlBody *body, GError **error);

/* Whether the file lies in a folder where hotloupe builds a CMake or Meson project. */
gboolean hl_is_product_of_project(const char *path);

/* Whether its builds follow a recipe's `inlining`. */
gboolean hl_target_controls_inlining(const HlTarget *target);

/* Whether its machine code is made as it runs, so that no build has any. Only then do the next two apply. */
gboolean hl_target_generates_code(const HlTarget *target);

/* A function that has no machine code yet. */
typedef struct {
    HlFunction function;
    guint32 last_line;
    gboolean is_benchmark;
    const char *written_name; /* of the method that the user wrote, of which this may be only a part */
    guint32 instructions;     /* of its intermediate code. This and its hash are known only for a bench */
    guint32 hash;
} HlDeclaration;

/* HlDeclaration, in the order of the source; the target owns them. This builds it. */
GArray *hl_target_declarations(HlTarget *target, GError **error);

typedef struct {
    HlBody *body;
    char *title;        /* names the variant and the tier */
    const char *remark; /* how it came to be compiled, if that may have shaped it; or NULL */
} HlGeneratedBody;

/* A function's code, in a runtime that lives as long as this does. */
typedef struct {
    GArray *bodies; /* HlGeneratedBody, in the order of compilation; never empty */
    gpointer state;
    GDestroyNotify free_state;
} HlGeneratedCode;

HlGeneratedCode *hl_target_generate(HlTarget *target, const HlFunction *declared, HlRecipe recipe,
                                    GError **error);
void hl_generated_code_free(HlGeneratedCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlGeneratedCode, hl_generated_code_free)

/* The paths of the files on which the builds so far depend. */
GPtrArray *hl_target_inputs(const HlTarget *target);

/* The unit to run. If the target has several, the error lists them. */
const HlUnit *hl_target_only_unit(const HlTarget *target, GError **error);

/* Opens the target and builds its only unit. */
HlProgram *hl_target_resolve(const HlTargetRequest *request, const HlContext *context, GError **error);

/* Whether `name` is a project or a source file. */
gboolean hl_target_is_built(const char *name);

/* Whether it is a project in which --package chooses. */
gboolean hl_target_has_packages(const char *name);

/* Whether `name` is a project, a source file, a compiled file or a program on PATH, as opposed to any other
 * file. */
gboolean hl_target_is_named_by(const char *name);

/* Runs the shell command of --build in `folder`, or with NULL in our own. */
gboolean hl_run_build_command(const char *command, const char *folder, HlSink *sink, GError **error);

/* Whether any option is set that only Cargo has. */
gboolean hl_build_options_name_cargo(const HlBuildOptions *options);

/* The same program, with `words` after its arguments. */
HlProgram *hl_program_with(const HlProgram *program, char *const *words);

/* A descriptor of its `input`, which the caller closes; 0 if it has none, and -1 with an error. */
int hl_program_open_input(const HlProgram *program, GError **error);

void hl_program_free(HlProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProgram, hl_program_free)
