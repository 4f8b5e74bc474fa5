# Takes the `info` and the `program` of a probe on an x86-64 kernel. For each site, prints
# `SYMBOL+OFFSET LOCATION... `, with the registers and the memory that it reads as tracefs spells them.

BEGIN { split("r15 r14 r13 r12 bp bx r11 r10 r9 r8 ax cx dx si di orig_ax ip cs flags sp", registers) }

NR == FNR && $1 == "site" { site = $0 }
NR == FNR && $1 ~ /^p:/ { places[site] = $2 }
NR == FNR { next }

$1 == "event" { event = $2; next }
$1 == ";" { comment = substr($0, 3); next }
{
	code[++count] = $0
	comments[count] = comment
	events[count] = event
	numbered[event, $1 + 0] = count
	comment = ""
}

function site_at(at,    parts, part) {
	for (part = split(comments[at], parts, "; "); part; part--)
		if (parts[part] in places)
			return parts[part]
}

# Sites that read alike jump to the same code, which begins with the thread's name.
function first_value(at,    words) {
	while (at <= count && comments[at] !~ /(^|; )comm$/)
		at = split(code[at], words) == 3 && words[2] == "goto" ? numbered[events[at], words[3]] : at + 1
	return at
}

function locations(at,    words, value, offset, all) {
	for (; at <= count && site_at(at) == "" && code[at] !~ /ringbuf/; at++) {
		split(code[at], words)
		if (code[at] ~ /r0 = \*\(u64 \*\)\(r6 /) {
			value = "%" registers[words[6] / 8 + 1]
			offset = 0
		} else if (code[at] ~ /r0 \+= -?[0-9]+$/) {
			offset += words[4]
			continue
		} else if (code[at] ~ /call bpf_probe_read/) {
			value = sprintf("%+d(%s)", offset, value)
			offset = 0
		} else {
			continue
		}
		all = all value " "
	}
	return all
}

END {
	for (at = 1; at <= count; at++)
		if (site_at(at) != "")
			print places[site_at(at)], locations(first_value(at))
}
