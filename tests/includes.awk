# The checks of tests/includes. Reads the table of folders, then every source file, and prints a
# line for each fault. A module is a .c file with its .h. One uses another if it includes its
# header, or names a function or a variable that it defines.

BEGIN { MOST_FILES = 15 }

function folder_of(path) {
	sub(/\/[^\/]*$/, "", path)
	return path
}

function module_of(path) {
	return substr(path, 1, length(path) - 2)
}

# The line without its strings and comments. A comment may go on in the next line.
function code_of(line,    code, end) {
	while (line != "") {
		if (in_comment) {
			end = index(line, "*/")
			in_comment = !end
			line = end ? substr(line, end + 2) : ""
		} else if (match(line, /\/\*|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/)) {
			code = code substr(line, 1, RSTART - 1) " "
			in_comment = substr(line, RSTART, 1) == "/"
			line = substr(line, RSTART + RLENGTH)
		} else {
			return code line
		}
	}
	return code
}

function note_include(    parts) {
	split($0, parts, /["<>]/)
	includes[FILENAME, ++include_count[FILENAME]] = parts[2]
	is_quoted[FILENAME, include_count[FILENAME]] = /include[ \t]*"/
}

function note_tag(code,    words) {
	if (!match(code, /(struct|union|enum) [a-z_0-9]+ \{/))
		return
	split(substr(code, RSTART), words, " ")
	if (words[2] in tag_file)
		print FILENAME ": the tag " words[2] " is also defined in " tag_file[words[2]]
	tag_file[words[2]] = FILENAME
}

# clang-format starts a definition in the first column, or just below its type.
function note_definition(code,    is_static, name) {
	is_static = code ~ /^static / || previous ~ /^static [^(;={]*$/
	previous = code
	if (code !~ /^[A-Za-z]/ || code ~ /^extern |\);$/ ||
	    !match(code, /(^|[ *])[a-z_][a-z_0-9]*(\(|(\[[^]]*\])* =)/))
		return
	name = substr(code, RSTART, RLENGTH)
	sub(/^[ *]/, "", name)
	sub(/[^a-z_0-9].*/, "", name)
	if (is_static)
		is_local[FILENAME, name]
	else
		definer[name] = module_of(FILENAME)
}

function note_names(code,    words, count, i) {
	gsub(/(\.|->|struct |enum |owned\(|OWNED\()[a-z_0-9]+/, " ", code)
	count = split(code, words, /[^A-Za-z_0-9]+/)
	for (i = 1; i <= count; i++)
		if (!((FILENAME, words[i]) in has_name)) {
			has_name[FILENAME, words[i]]
			names[FILENAME, ++name_count[FILENAME]] = words[i]
		}
}

FILENAME == ARGV[1] {
	for (i = 1; !/^#/ && i <= NF; i++)
		rank[$i] = FNR
	next
}

/^[ \t]*#[ \t]*include/ {
	note_include()
	next
}

{
	code = code_of($0)
	note_tag(code)
	if (FILENAME ~ /\.c$/) {
		note_definition(code)
		note_names(code)
	}
}

function use(file, module, how,    user, from, to) {
	user = module_of(file)
	if (user == module || (user, module) in has_use)
		return
	has_use[user, module]
	uses[user, ++use_count[user]] = module
	from = folder_of(user)
	to = folder_of(module)
	if (from != to && from in rank && to in rank && rank[to] >= rank[from])
		print file " -> " how ": " to " does not come before " from " in tests/folders"
}

function check_uses(file,    i, header, name) {
	for (i = 1; i <= include_count[file]; i++) {
		header = includes[file, i]
		if (header in is_source)
			use(file, module_of(header), header)
		else if (is_quoted[file, i])
			print file " -> " header ": name it from the top folder"
	}
	for (i = 1; i <= name_count[file]; i++) {
		name = names[file, i]
		if (name in definer && !((file, name) in is_local))
			use(file, definer[name], name " of " definer[name] ".c")
	}
}

# Follows the project's headers, so that none can bring in what is barred.
function check_barred(file, chain, folder, barred,    i, header) {
	for (i = 1; i <= include_count[file]; i++) {
		header = includes[file, i]
		if (header in seen)
			continue
		seen[header]
		if (header ~ barred && header != ENVIRON["EXEMPT"])
			print chain " -> " header ": " folder " must not know of it"
		else
			check_barred(header, chain " -> " header, folder, barred)
	}
}

# A depth-first search. A circle through several folders has been reported as a wrong direction.
function check_circles(module, chain,    i, next_module) {
	is_visited[module]
	is_open[module] = length(chain) + 1
	chain = chain module " -> "
	for (i = 1; i <= use_count[module]; i++) {
		next_module = uses[module, i]
		if (folder_of(next_module) != folder_of(module))
			continue
		if (next_module in is_open)
			print substr(chain, is_open[next_module]) next_module ": a circle"
		else if (!(next_module in is_visited))
			check_circles(next_module, chain)
	}
	delete is_open[module]
}

function check_folder(file,    folder) {
	folder = folder_of(file)
	if (!(folder in rank) && !(folder in file_count))
		print folder ": add it to tests/folders"
	file_count[folder] += file ~ /\.c$/
	if (file ~ /\.c$/ && file_count[folder] == MOST_FILES + 1)
		print folder ": more than " MOST_FILES " .c files; split it"
}

END {
	rows = split(ENVIRON["BARRED"], table, "\n")
	for (n = 2; n < ARGC; n++)
		is_source[ARGV[n]]
	for (n = 2; n < ARGC; n++) {
		check_folder(ARGV[n])
		check_uses(ARGV[n])
		for (row = 1; row <= rows; row++)
			if (split(table[row], rule, " ") && index(ARGV[n], rule[1] "/") == 1) {
				split("", seen)
				check_barred(ARGV[n], ARGV[n], rule[1], "^(" rule[2] ")")
			}
	}
	for (n = 2; n < ARGC; n++)
		if (!(module_of(ARGV[n]) in is_visited))
			check_circles(module_of(ARGV[n]), "")
}
