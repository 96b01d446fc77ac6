package finding

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An identity is what two findings share if they are the same one.
type identity struct {
	file, rule, test, message, source string
	line                              int
}

// New returns the findings of now that base lacks, in order. Renames maps a path in base to its path now.
// Each finding of base stands for one of now, so a second of the same is new.
func New(base, now []Finding, renames map[string]string) []Finding {
	base, now = slices.Clone(base), slices.Clone(now)
	for i, f := range base {
		if to, ok := renames[f.File]; ok {
			base[i].File, base[i].Message = to, strings.ReplaceAll(f.Message, path.Base(f.File), path.Base(to))
			if strings.Contains(f.Message, f.File) {
				base[i].Message = strings.ReplaceAll(f.Message, f.File, to)
			}
		}
	}
	// The closest pairs come first, so that of several alike the one that was added is left.
	for _, identify := range []func(Finding) identity{exactly, bySource, loosely} {
		waiting := map[identity][]Finding{}
		for _, f := range base {
			id := identify(f)
			waiting[id] = append(waiting[id], f)
		}
		now = slices.DeleteFunc(now, func(f Finding) bool {
			id := identify(f)
			if len(waiting[id]) == 0 {
				return false
			}
			waiting[id] = waiting[id][1:]
			return true
		})
		base = slices.Concat(slices.Collect(maps.Values(waiting))...)
	}
	if len(now) == 0 {
		return nil
	}
	return now
}

func exactly(f Finding) identity {
	return identity{f.File, f.Rule, f.Test, f.Message, f.Source, f.Line}
}

func bySource(f Finding) identity {
	id := loosely(f)
	id.source = f.Source
	return id
}

func loosely(f Finding) identity {
	switch {
	case f.Test == "":
		return identity{file: f.File, rule: f.Rule, message: steady(f.Message)}
	// A test is the same test however it fails. Where there is a package, File is only where it failed this time.
	case f.Rule != "":
		return identity{rule: f.Rule, test: masked(f.Test, unique)}
	}
	return identity{file: f.File, test: masked(f.Test, unique)}
}

// positions and measures change when code is added around an error.
var positions = []mask{
	{regexp.MustCompile(`(?i)\b(lines?|col(?:umn)?|position|offset):? \d+(?:[-:]\d+)?`), "$1"},
	{regexp.MustCompile(`(\.\w+)(?:(?::\d+)+|\(\d+,\d+\))`), "$1"},
	{regexp.MustCompile(` \(\d+(?:(?::| > |/)\d+)?\)`), ""},
	{regexp.MustCompile(`\b(complexity|length|size)( of| from)? \d+|\d+ (more|other)\b`), "$1$3"},
}

var (
	quotedType = regexp.MustCompile(tscQuoted.String() + `|"[^"]*"`)
	typeWord   = regexp.MustCompile(`"[^"]*"|[\pL\d_$]+|\S`)
)

// steady takes out of a message what can change while the error stays.
func steady(message string) string {
	if strings.ContainsAny(message, "0123456789/") {
		message = masked(masked(masked(message, unique), noise), positions)
	}
	if strings.Contains(message, " | ") {
		message = quotedType.ReplaceAllStringFunc(message, unordered)
	}
	return strings.Join(strings.Fields(message), " ")
}

// unordered gives the same for a quoted type in whatever order its unions are.
func unordered(quoted string) string {
	if !strings.Contains(quoted, " | ") {
		return quoted
	}
	// Of a long union tsc shows a few members, and which depends on the order.
	if strings.Contains(quoted, " more ...") || strings.Contains(quoted, "...'") {
		return "'…'"
	}
	words := typeWord.FindAllString(quoted[1:], -1)
	slices.Sort(words)
	return strings.Join(words, " ")
}
