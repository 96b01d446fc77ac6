package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
)

// A testCase is a test, or a group of them, as its source declares it.
type testCase struct {
	name          string
	start, end    int
	skipped, only bool
}

// A testSyntax finds tests and their marks, in code whose comments and strings are blanked.
type testSyntax struct {
	opaque, declaration *regexp.Regexp
	// above marks the next declaration, and inside the one that it lies in, or
	// the whole file if it lies in none.
	above, inside *regexp.Regexp
}

const (
	slashComments = `//.*|/\*(?s:.*?)\*/`
	doubleQuoted  = `"(?:\\.|[^"\\\n])*"`
	singleQuoted  = `'(?:\\.|[^'\\\n])*'`
)

var (
	scriptSyntax = &testSyntax{
		// The last two are a template and, where an operand may stand, a regular expression.
		opaque: regexp.MustCompile(slashComments + `|` + doubleQuoted + `|` + singleQuoted + "|`(?s:\\\\.|[^`\\\\])*`" +
			`|[(,=:] */((?:\\.|[^/*\\\n])(?:\\.|[^/\\\n])*)/`),
		declaration: regexp.MustCompile("(?:^|[^\\w.$])([xf]?)(?:it|test|describe|context|specify|suite)((?:\\s*\\.\\s*\\w+)*)\\s*[(`]"),
		inside:      regexp.MustCompile(`\b(?:this|t|ctx|context|test|testInfo)\.(?:skip|todo|fixme)\s*\(\s*(?:[^\s'"` + "`" + `]|['"][ ]*['"]\s*\))|(?m:^\s*pending\s*\()`),
	}
	goSyntax = &testSyntax{
		opaque:      regexp.MustCompile(slashComments + `|` + doubleQuoted + `|` + singleQuoted + "|`[^`]*`"),
		declaration: regexp.MustCompile(`(?m)^func\s+(?:\([^)]*\)\s*)?(\w+)`),
		inside:      regexp.MustCompile(`(?:\b(?:t|tt|b|f|tb|s|suite)|\.T\(\))\.Skip(?:f|Now)?\(`),
	}
	pythonSyntax = &testSyntax{
		opaque:      regexp.MustCompile(`#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|` + doubleQuoted + `|` + singleQuoted),
		declaration: regexp.MustCompile(`(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)`),
		above:       regexp.MustCompile(`(?m)^[ \t]*@(?:\w+\.)*(?:skip|skipif|skipIf|skipUnless|xfail|expectedFailure)\b`),
		inside:      regexp.MustCompile(`\bpytest\.(?:skip|xfail)\(|\.skipTest\(|\braise +(?:\w+\.)*SkipTest\b|\bpytestmark *=.*\.(?:skip|skipif|xfail)\b`),
	}
	rustSyntax = &testSyntax{
		opaque:      regexp.MustCompile(slashComments + `|r#+"(?s:.*?)"#+|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'`),
		declaration: regexp.MustCompile(`\bfn\s+(\w+)`),
		above:       regexp.MustCompile(`#\[\s*(?:cfg_attr\([^\]]*,\s*)?ignore\b`),
	}

	skipModifier = regexp.MustCompile(`\b(?:skip|skipIf|runIf|todo|fixme|failing|fails)\b`)
	testOption   = regexp.MustCompile(`^\s*,\s*\{[^{}]*?\b(skip|todo|only)\s*:\s*(\w*)`)
	goExcluded   = regexp.MustCompile(`(?m)^//go:build ignore\b`)
)

// syntaxOf returns nil for a file that holds no tests that we can read.
func syntaxOf(file string) *testSyntax {
	switch ext := path.Ext(file); {
	case ext == ".rs" && !filename.IsTestSupport(file):
		return rustSyntax // its tests live beside the code
	case !filename.IsTest(file):
		return nil
	case ext == ".go":
		return goSyntax
	case ext == ".py":
		return pythonSyntax
	case filename.IsJavaScript(file):
		return scriptSyntax
	}
	return nil
}

func (s *testSyntax) cases(source string) []testCase {
	code := blank(source, s.opaque)
	var cases []testCase
	for _, at := range s.declaration.FindAllStringSubmatchIndex(code, -1) {
		if s == scriptSyntax {
			cases = appendCall(cases, source, code, at)
			continue
		}
		if len(cases) > 0 {
			cases[len(cases)-1].end = at[0]
		}
		cases = append(cases, testCase{name: code[at[2]:at[3]], start: at[0], end: len(code)})
	}
	next := func(offset int) int {
		i, _ := slices.BinarySearchFunc(cases, offset, func(c testCase, offset int) int { return c.start - offset })
		return i
	}
	if s.above != nil {
		for _, at := range s.above.FindAllStringIndex(code, -1) {
			if i := next(at[0]); i < len(cases) {
				cases[i].skipped = true
			}
		}
	}
	whole := s == goSyntax && goExcluded.MatchString(source)
	if s.inside != nil {
		for _, at := range s.inside.FindAllStringIndex(code, -1) {
			i := next(at[0]+1) - 1
			for i >= 0 && cases[i].end <= at[0] {
				i--
			}
			if i >= 0 {
				cases[i].skipped = true
			}
			whole = whole || i < 0
		}
	}
	skippedTo := 0 // a group's mark covers what is in it
	for i, c := range cases {
		if c.skipped {
			skippedTo = max(skippedTo, c.end)
		}
		cases[i].skipped = whole || c.start < skippedTo
	}
	return cases
}

// appendCall reads it.skip("name", …) and its kin. at is the declaration's match.
func appendCall(cases []testCase, source, code string, at []int) []testCase {
	prefix, modifiers, open := code[at[2]:at[3]], code[at[4]:at[5]], at[1]-1
	// In it.each(table)("name", …) the name is in the second call.
	if end := closing(code, open); strings.HasPrefix(code[end:], "(") {
		open = end
	}
	end := closing(code, open)
	first := end - len(strings.TrimLeft(code[open+1:end], " \t\n"))
	if first == end {
		return cases
	}
	c := testCase{start: at[2], end: end, skipped: prefix == "x" || skipModifier.MatchString(modifiers), only: prefix == "f" || strings.Contains(modifiers, "only")}
	var rest string
	if strings.ContainsRune("'\"`", rune(code[first])) {
		last := closing(code[:end], first)
		c.name, rest = strings.ReplaceAll(source[first+1:max(first+1, last-1)], `\`, ""), code[last:end]
	} else if comma := strings.IndexByte(code[first:end], ','); comma > 0 && prefix != "f" && strings.ContainsAny(code[first+comma:end], ">{") {
		c.name, rest = source[first:first+comma], code[first+comma:end]
	} else {
		return cases
	}
	if option := testOption.FindStringSubmatch(rest); option != nil && option[2] != "false" {
		c.only, c.skipped = c.only || option[1] == "only", c.skipped || option[1] != "only"
	}
	return append(cases, c)
}

// blank turns comments and the insides of strings into spaces, so offsets stay.
func blank(source string, opaque *regexp.Regexp) string {
	code := []byte(source)
	for _, at := range opaque.FindAllStringSubmatchIndex(source, -1) {
		from, to := at[0], at[1]
		if len(at) > 2 && at[2] >= 0 {
			from, to = at[2], at[3]
		} else if source[from] != '/' && source[from] != '#' {
			from, to = from+1, to-1
		}
		for i := from; i < to; i++ {
			code[i] = ' '
		}
	}
	return string(code)
}

// closing returns the offset just after what closes the bracket or quote at open.
func closing(code string, open int) int {
	closer := map[byte]byte{'(': ')', '{': '}'}[code[open]]
	if closer == 0 {
		closer = code[open]
	}
	for i, depth := open+1, 1; i < len(code); i++ {
		switch code[i] {
		case closer:
			if depth--; depth == 0 {
				return i + 1
			}
		case code[open]:
			depth++
		}
	}
	return len(code)
}
