# For the tests of strings that are runs of one letter.

# runs FILE: the fields of its events, with "aaa" written as "3a".
runs() {
	fields "$1" | shorten
}

# shorten: does that to any text. A string of several letters is left as it is.
shorten() {
	awk -F '"' -v OFS='"' '{
		for (i = 2; i <= NF; i += 2) {
			rest = $i
			letter = substr($i, 1, 1)
			if (letter ~ /[a-z]/ && gsub(letter, "", rest) == length($i))
				$i = length($i) letter
		}
	} 1'
}
