#include "fs/daemon/options.h"

#include <getopt.h>

#define KIB ((size_t)1 << 10)
#define MIB (KIB << 10)
#define GIB (MIB << 10)
#define MEMORY_SHARE 16 /* of the machine's, for the kernel's rings */
#define PARSE_SHARE 4
#define MOST_PERCENT 1000000

const char options_help[] =
	"Usage: probefs [-f] [-o OPTIONS] [SOURCE] MOUNTPOINT\n"
	"Mounts Linux dynamic probes as files: ls shows what can be probed, mkdir\n"
	"installs a probe, cat streams its events, rmdir removes it. umount ends it.\n"
	"\n"
	"  -f              stay in the foreground\n"
	"      --check     report what this machine supports\n"
	"  -h, --help      show this\n"
	"  -V, --version   show the version\n"
	"\n"
	"OPTIONS, separated by commas; a SIZE may end in K, M or G:\n"
	"  vmlinux=FILE    the kernel's debug file\n"
	"  debugdir=DIR    more places to look for debug files, as DIR:DIR or repeated\n"
	"  srcdir=DIR      another place to look for source files\n"
	"  cachedir=DIR    for the index of debug files (/var/cache/probefs)\n"
	"  noexplain       print no refusals or progress on the caller's terminal\n"
	"  buffer=SIZE     a probe's kernel ring, per CPU (up to 4M, by memory left)\n"
	"  history=SIZE    the events that a probe keeps for readers (16M)\n"
	"  memory=SIZE     all kernel rings together (1/16 of the machine's)\n"
	"  max_probes=N    probes at once (512)\n"
	"  max_sites=N     sites in one probe (4096)\n"
	"  max_readers=N   streams open at once (1024)\n"
	"  max_setting=SIZE  the text of one setting (16K)\n"
	"  max_overhead=N  percent of a CPU for hits that give no event (10)\n"
	"  parse_time=N    seconds that parsing may go without progress (120)\n"
	"  parse_memory=SIZE  for each parser (1/4 of the machine's)\n";

static const struct {
	const char *name;
	size_t member;
	size_t least;
	size_t most;
} numbers[] = {
	{"buffer", offsetof(struct limits, buffer), 4 * KIB, GIB},
	{"history", offsetof(struct limits, history), 4 * KIB, 64 * GIB},
	{"memory", offsetof(struct limits, memory), 4 * KIB, 1024 * GIB},
	{"max_probes", offsetof(struct limits, probes), 1, 65536},
	{"max_sites", offsetof(struct limits, sites), 1, 1000000},
	{"max_readers", offsetof(struct limits, readers), 1, 1000000},
	{"max_setting", offsetof(struct limits, setting), 16, MIB},
	{"parse_time", offsetof(struct limits, parse.seconds), 1, 1000000},
	{"parse_memory", offsetof(struct limits, parse.memory), MIB, 1024 * GIB},
};

/* What mount(8) and fstab pass on, and that means nothing here. */
static const char *const ignored[] = {
	"",	    "defaults",	  "rw",	    "dev",     "nodev",	 "suid",    "nosuid",
	"exec",	    "noexec",	  "auto",   "noauto",  "nofail", "_netdev", "noatime",
	"relatime", "nodiratime", "nouser", "comment", NULL,
};

static bool parse_number(const char *text, size_t least, size_t most, size_t *number)
{
	static const char *const endings[] = {"", "B", "iB"};
	static const char units[] = "KMG";
	char *end;
	guint64 value = g_ascii_strtoull(text, &end, 10);

	end += strspn(end, " ");

	const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
	int shift = unit ? 10 * (int)(unit - units + 1) : 0;
	if (!g_ascii_isdigit(*text) || value > most >> shift || value << shift < least)
		return false;
	*number = value << shift;
	for (size_t i = 0; i < (unit ? G_N_ELEMENTS(endings) : 1); i++)
		if (g_ascii_strcasecmp(end + (unit != NULL), endings[i]) == 0)
			return true;
	return false;
}

static bool set_percent(size_t *percent, const char *name, const char *value, GError **error)
{
	g_autofree char *digits = g_strndup(value, strlen(value) - g_str_has_suffix(value, "%"));
	guint64 number;

	if (!g_ascii_string_to_unsigned(g_strchomp(digits), 10, 1, MOST_PERCENT, &number, NULL))
		return refuse(error, EINVAL,
			      "%s=%s will not do; give a percentage of one CPU, as a whole number "
			      "from 1 to %d",
			      name, value, MOST_PERCENT);
	*percent = number;
	return true;
}

static bool set_path(char **path, const char *name, const char *value, GFileTest test,
		     GError **error)
{
	if (!*value || (test && !g_file_test(value, test)))
		return refuse(error, EINVAL, "%s=%s is not a %s; give the path of one", name, value,
			      test == G_FILE_TEST_IS_REGULAR ? "file" : "folder");
	g_free(*path);
	*path = g_canonicalize_filename(value, NULL);
	return true;
}

static bool add_debug_folder(struct options *options, const char *name, const char *value,
			     GError **error)
{
	g_autofree char *path = NULL;
	g_autofree char *before = g_steal_pointer(&options->debugdir);

	set_path(&path, name, value, G_FILE_TEST_IS_DIR, error);
	if (!path)
		return false;
	options->debugdir = before ? g_strconcat(before, "\n", path, NULL) : g_strdup(path);
	return !strchr(path, '\n') ||
	       refuse(error, EINVAL, "%s has a newline in its path; give a link to it", name);
}

/* A folder's own name may have a colon. */
static bool add_debug_folders(struct options *options, const char *name, const char *value,
			      GError **error)
{
	g_auto(GStrv) folders = g_strsplit(value, ":", -1);

	if (!value[strspn(value, ": ")] || g_file_test(value, G_FILE_TEST_IS_DIR))
		return add_debug_folder(options, name, value, error);
	for (char **folder = folders; *folder; folder++)
		if (*g_strstrip(*folder) && !add_debug_folder(options, name, *folder, error))
			return false;
	return true;
}

static bool parse_option(struct options *options, const char *name, const char *value,
			 GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		if (strcmp(name, numbers[i].name) == 0)
			return parse_number(value, numbers[i].least, numbers[i].most,
					    &G_STRUCT_MEMBER(size_t, &options->limits,
							     numbers[i].member)) ||
			       refuse(error, EINVAL,
				      "%s=%s will not do; give a whole number from %zu to %zu, "
				      "perhaps with K, M or G",
				      name, value, numbers[i].least, numbers[i].most);
	if (strcmp(name, "max_overhead") == 0)
		return set_percent(&options->limits.overhead, name, value, error);
	if (strcmp(name, "vmlinux") == 0)
		return set_path(&options->vmlinux, name, value, G_FILE_TEST_IS_REGULAR, error);
	if (strcmp(name, "debugdir") == 0)
		return add_debug_folders(options, name, value, error);
	if (strcmp(name, "srcdir") == 0)
		return set_path(&options->srcdir, name, value, G_FILE_TEST_IS_DIR, error);
	if (strcmp(name, "cachedir") == 0)
		return set_path(&options->cachedir, name, value, 0, error);
	if (strcmp(name, "allow_other") == 0 || strcmp(name, "allow_root") == 0)
		return refuse(
			error, EINVAL,
			"%s is refused: a probe can read any memory on the machine, so only root "
			"may use the mount",
			name);
	if (strcmp(name, "ro") == 0)
		return refuse(error, EINVAL,
			      "ro is refused: probes are made by writing; leave it out");
	if (strcmp(name, "noexplain") == 0 && *value)
		return refuse(error, EINVAL,
			      "noexplain takes no value; give it alone, or leave it out");
	if (strcmp(name, "noexplain") == 0)
		options->explains = false;
	else if (!g_strv_contains(ignored, name) && !g_str_has_prefix(name, "x-"))
		return refuse(error, EINVAL, "there is no option %s; probefs --help lists them",
			      name);
	return true;
}

static bool parse_list(struct options *options, const char *list, GError **error)
{
	g_auto(GStrv) items = g_strsplit(list, ",", -1);

	for (char **item = items; *item; item++) {
		char *value = *item;
		g_autofree char *name = g_ascii_strdown(g_strstrip(strsep(&value, "=")), -1);

		if (!parse_option(options, name, value ? g_strstrip(value) : "", error))
			return false;
	}
	return true;
}

static bool refuse_word(int letter, const char *word, GError **error)
{
	/* Within a group of letters getopt has not moved past the word yet. */
	bool is_letter = letter == '?' && optopt && !g_str_has_prefix(word, "--");

	return refuse(error, EINVAL, "%s %s; probefs --help shows the usage",
		      is_letter ? (char[]){'-', (char)optopt, '\0'} : word,
		      letter == ':' ? "needs a value" : "is no option");
}

bool options_parse(struct options *options, int count, char **arguments, GError **error)
{
	static const struct option long_options[] = {
		{"check", no_argument, NULL, 'c'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'},
		{0},
	};

	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize();

	*options = (struct options){
		.explains = true,
		.cachedir = g_strdup("/var/cache/probefs"),
		.limits = {.history = 16 * MIB,
			   .memory = memory / MEMORY_SHARE,
			   .probes = 512,
			   .sites = 4096,
			   .readers = 1024,
			   .setting = 16 * KIB,
			   .overhead = 10,
			   .parse = {.seconds = 120, .memory = memory / PARSE_SHARE}},
	};
	for (int letter;
	     (letter = getopt_long(count, arguments, ":fo:hV", long_options, NULL)) != -1;) {
		if (letter == 'o' && !parse_list(options, optarg, error))
			return false;
		if (letter == '?' || letter == ':')
			return refuse_word(letter, arguments[optind - 1], error);
		options->in_foreground |= letter == 'f';
		if (letter == 'c' || letter == 'h' || letter == 'V')
			options->action = letter == 'c'	  ? ACTION_CHECK
					  : letter == 'h' ? ACTION_HELP
							  : ACTION_VERSION;
	}
	if (options->action != ACTION_MOUNT)
		return true;
	if (count - optind != 1 && count - optind != 2)
		return refuse(error, EINVAL,
			      "give one mount point, as in \"probefs /probe\"; probefs --help "
			      "shows the usage");
	options->mountpoint = g_strdup(arguments[count - 1]);
	return true;
}

void options_clear(struct options *options)
{
	g_free(options->mountpoint);
	g_free(options->vmlinux);
	g_free(options->debugdir);
	g_free(options->srcdir);
	g_free(options->cachedir);
}

struct resolver_options options_for_resolver(const struct options *options,
					     const struct engine *engine)
{
	struct resolver_options wanted = {
		.vmlinux = options->vmlinux,
		.debugdir = options->debugdir,
		.srcdir = options->srcdir,
		.cachedir = options->cachedir,
		.max_sites = options->limits.sites,
	};

	engine_inform_resolver(engine, &wanted);
	return wanted;
}
