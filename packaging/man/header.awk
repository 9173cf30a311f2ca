# Turns unturn.h into the body of libunturn(3): its opening comment becomes the description, its
# "---- Title ----" lines headings, its other outer comments prose, and the rest code.

function escape(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\\\-", text)
	gsub(/'/, "\\\\(aq", text)
	gsub(/`/, "", text)
	return "\\&" text
}

function enter(next_mode) {
	if (mode == next_mode)
		return
	if (mode == "code")
		print ".fi\n.RE"
	if (next_mode != "" && !after_heading)
		print ".PP"
	if (next_mode == "code")
		print ".RS 4\n.nf"
	after_heading = after_heading && next_mode == ""
	mode = next_mode
}

function heading(title) {
	enter("")
	print ".SH " toupper(title)
	after_heading = 1
}

function prose(text) {
	sub(/^(\/\*| \*\/| \*) ?/, "", text)
	sub(/ *\*\/$/, "", text)
	if (text == "")
		return enter("")
	# The opening comment is a table: a word or two, and an indented explanation.
	if (!started && match(text, /^[A-Z][a-z ]*   */)) {
		mode = "prose"
		print ".TP 10\n.B " escape(substr(text, 1, index(text, "  ") - 1))
		text = substr(text, RLENGTH + 1)
	}
	sub(/^ +/, "", text)
	enter("prose")
	print escape(text)
}

BEGIN {
	print ".SH NAME\nlibunturn \\- checkpoints and undo around an agent's turns"
	print ".SH SYNOPSIS\n.B #include <unturn.h>\n.PP\nBuild with the flags from\n.BR \"pkg\\-config \\-\\-cflags \\-\\-libs unturn\" ."
	heading("Description")
}

/^\/\* ---- / {
	started = 1
	heading(substr($0, 9, length($0) - 16))
	next
}

/^#ifdef __cplusplus/ && started {
	exit
}

/^\/\*/ || in_comment {
	in_comment = $0 !~ /\*\/$/
	prose($0)
	next
}

!started || /^$/ {
	enter("")
	next
}

{
	enter("code")
	if (in_call)
		sub(/^           /, "")
	in_call = (sub(/^UNTURN_API /, "") || in_call) && !/;$/
	gsub(/\t/, "    ")
	print escape($0)
}

END {
	heading("See also")
	print ".BR unturn (1),\n.BR unturn\\-store (5)"
}
