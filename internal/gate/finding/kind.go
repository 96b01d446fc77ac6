package finding

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Failure is what is known of a unit's last attempt.
type Failure struct {
	// Gate is the command that failed, if one did.
	Gate, Reason, Output string
	// Names are the unit's id and files.
	Names []string
}

var ending = regexp.MustCompile("` (exited \\d+|timed out)")

// TimedOut is the Kind of a gate that ran out of time.
const TimedOut = "timed out"

// Kind describes a failure in one line, without paths, numbers, names and timings.
// Failures of one gate have the same cause if they have the same Kind.
func Kind(f Failure) string {
	if f.Gate == "" {
		// What follows a colon is a model's own words, or git's, and differs every time.
		reason, _, explained := strings.Cut(f.Reason, ": ")
		kind := general(without(reason, f.Names))
		if said := complaint(f); said != "" && !explained && strings.Contains(reason, "exited") {
			return reason + ": " + said
		}
		return kind
	}
	how := "failed"
	if m := ending.FindAllStringSubmatch(f.Reason, -1); m != nil {
		how = m[len(m)-1][1]
	}
	if said := complaint(f); said != "" && how != TimedOut {
		return said
	}
	return how
}

// complaint is the commonest kind of error in the output, or "".
func complaint(f Failure) string {
	if findings, _ := scan(f.Output); len(findings) > 0 {
		if kind := commonestFirst(findings)[0].Kind; kind != "" {
			return kind
		}
	}
	return general(without(telling(f.Output), f.Names))
}

var (
	alarms = []string{"error", "err ", "fail", "fatal", "exception", "panic", "cannot", "not found", "denied"}
	// A package manager's and make's lines say only that something before them failed.
	wrapper = regexp.MustCompile(`^(?:npm (?:ERR!|error)|make(?:\[\d+\])?: |error Command failed|ELIFECYCLE|info Visit|> )`)
	// What grep or diff print is the unit's own code, and no message.
	source = regexp.MustCompile(`[;{}=<>]|^[-+]|^(?:\S+:)?\d+[:-]\S*\s*[^\d\s]*\(`)
)

func alarming(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(alarms, func(word string) bool { return strings.Contains(line, word) })
}

// telling is the line of an unknown tool that best says what went wrong, or "".
func telling(output string) string {
	var thrown, alarm, last string
	for line := range strings.SplitSeq(output, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || wrapper.MatchString(line):
		case exception.MatchString(line):
			thrown = line
		case alarm == "" && strings.HasPrefix(line, "not ok "): // TAP, as from `node --test`
			alarm = line
		case alarm == "" && alarming(line) && alarming(pathLike.ReplaceAllString(line, "")) && !noErrors.MatchString(line):
			alarm = line
		default:
			last = line
		}
	}
	switch {
	case thrown != "":
		return thrown
	case alarm != "" || source.MatchString(last):
		return alarm
	}
	return last
}

var (
	noErrors = regexp.MustCompile(`(?i)\b(?:0|no) (?:errors|fail)|^(?:✓|✔|ok\b|PASS\b)`)
	pathLike = regexp.MustCompile(`[\w.@~…-]*(?:/[\w.@~…\[\]-]+)+/?|[\w…-][\w.…-]*\.[a-z]{1,4}(?::\d+)+|[\w…-][\w.…-]*\.(?:[cm]?[jt]sx?|go|py|rs|rb|json|md|txt|ya?ml|toml|s?css|vue|snap)\b`)
)

// particulars are replaced in order.
var particulars = []mask{
	{regexp.MustCompile(` // .*|\.$`), ""},
	// An apostrophe inside a word opens no quote.
	{regexp.MustCompile(`(^|\W)(?:'[^']*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`)"), "$1'…'"},
	{regexp.MustCompile(`\{.*\}|\[.*\]`), "…"},
	{pathLike, "…"},
	{regexp.MustCompile(`\S+ (is not (?:defined|a function|a constructor|iterable))`), "… $1"},
	{regexp.MustCompile(`expected .+? to ((?:not |deeply |strictly )*\w+).*`), "expected … to $1 …"},
	{regexp.MustCompile(`^[\w.]+\(.*\) (=|returned) `), "… $1 "},
	{regexp.MustCompile(`\b(?:0x[0-9a-f]+|[0-9a-f]{7,}|\d+(?:\.\d+)?(?:[nµm]?s|m|h)?)+\b`), "N"},
	// Words that only code would spell so: snake_case, file12.
	{regexp.MustCompile(`\b\w*(?:[a-z]_[a-z]|[a-z]\d)\w*`), "…"},
	{regexp.MustCompile(`…(?::N)+|…\(N,N\)`), "…"},
	{regexp.MustCompile(`…(?:, …)+(?: and N more)?`), "…"},
	{regexp.MustCompile(`^…:? +([A-Z]\w*:|error|warning)|^…: `), "$1"},
}

// general takes the particulars out of a message.
func general(message string) string {
	return text.Head(masked(text.Head(text.Line(message), widest), particulars), 160)
}

// without hides a unit's own names, which an unknown tool may print in any form.
func without(message string, names []string) string {
	stems := map[string]bool{}
	for _, name := range names {
		if strings.ContainsAny(name, "/.-") {
			message = strings.ReplaceAll(message, name, "…")
		}
		stem, _, _ := strings.Cut(path.Base(name), ".")
		// A file called error.js must not take that word out of the message.
		stems[stem] = strings.ContainsFunc(stem, func(r rune) bool { return !unicode.IsLower(r) })
	}
	return word.ReplaceAllStringFunc(message, func(w string) string {
		if stems[w] {
			return "…"
		}
		return w
	})
}

var word = regexp.MustCompile(`[\pL\d_-]+`)
