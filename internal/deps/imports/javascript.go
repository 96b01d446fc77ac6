package imports

import (
	"path"
	"regexp"
	"strings"
)

var (
	scriptBlock   = regexp.MustCompile(`(?s)<script\b(?:[^>"']|"[^"]*"|'[^']*')*>(.*?)</script`)
	referencePath = regexp.MustCompile(`^///\s*<reference\s+path\s*=\s*["']([^"']+)`)
)

// specifiers returns what a file imports, exports from or requires, types included. It reads tokens
// and no grammar, so that JSX, Flow, proposals and syntax errors cost no imports.
func specifiers(file, source string) []string {
	if ext := path.Ext(file); ext == ".vue" || ext == ".svelte" {
		var scripts []string
		for _, m := range scriptBlock.FindAllStringSubmatch(source, -1) {
			scripts = append(scripts, m[1])
		}
		source = strings.Join(scripts, "\n")
	}
	s := scanner{source: source, lineStart: true}
	for s.at < len(source) {
		s.step()
	}
	return s.found
}

// literal stands for a string, a template or a regular expression among the last tokens.
const literal = `""`

type scanner struct {
	source string
	at     int
	found  []string
	// last are the latest tokens, newest first, and lineStart says that none is on this line.
	last      [3]string
	lineStart bool
	// inClause holds from the keyword of an import or export until it is clear that no "from" will follow.
	inClause bool
	// braces says of each open brace whether it is a template's "${".
	braces []bool
}

func (s *scanner) step() {
	rest := s.source[s.at:]
	switch c := rest[0]; {
	case c <= ' ':
		s.at, s.lineStart = s.at+1, s.lineStart || c == '\n'
	case strings.HasPrefix(rest, "//"):
		if m := referencePath.FindStringSubmatch(rest[:lineEnd(rest, 0)]); m != nil {
			s.found = append(s.found, "./"+m[1])
		}
		s.at += lineEnd(rest, 0)
	case strings.HasPrefix(rest, "/*") && !s.inText():
		comment, _, _ := strings.Cut(rest[2:], "*/")
		s.at += len(comment) + len("/**/")
	case isWordByte(c):
		end := 1
		for end < len(rest) && isWordByte(rest[end]) {
			end++
		}
		if word := rest[:end]; word == "import" || word == "export" {
			s.inClause = s.inClause || s.last[0] != "." && (s.lineStart || strings.Contains(";{}", s.last[0]))
		}
		s.push(rest[:end], end)
	case c == '"' || c == '\'' && !s.inText():
		s.quoted(endOf(rest, 1, rest[:1], true))
	case c == '/' && s.expectsValue():
		s.push(literal, regexpLength(rest))
	case c == '`':
		s.template(rest)
	case c == '}' && len(s.braces) > 0:
		inTemplate := s.braces[len(s.braces)-1]
		if s.braces = s.braces[:len(s.braces)-1]; inTemplate {
			s.template(rest)
		} else {
			s.push("}", 1)
		}
	default:
		if c == '{' {
			s.braces = append(s.braces, false)
		}
		s.inClause = s.inClause && strings.IndexByte("{},*", c) >= 0
		if strings.HasPrefix(rest, "...") {
			s.push("...", 3)
		} else {
			s.push(rest[:1], 1)
		}
	}
}

func (s *scanner) push(token string, length int) {
	s.last, s.at, s.lineStart = [3]string{token, s.last[0], s.last[1]}, s.at+length, false
}

// inText reports whether a word ends right here, as in the JSX text "don't" or "src/*.js".
func (s *scanner) inText() bool {
	return s.at > 0 && isWordByte(s.source[s.at-1]) && !s.inClause && !s.expectsValue()
}

// expectsValue tells the slash of a regular expression from that of a division or a JSX tag.
func (s *scanner) expectsValue() bool {
	switch last := s.last[0]; last {
	case "", "return", "typeof", "case", "in", "of", "else", "void", "yield", "await", "throw", "default":
		return true
	case literal, ")", "]", "}", "<":
		return false
	default:
		return !isWordByte(last[0])
	}
}

// quoted takes a string of so many bytes, and notes it if it is a specifier.
func (s *scanner) quoted(length int) {
	after := strings.TrimLeft(s.source[s.at+length:], " \t\n")
	declared := s.inClause && (s.last[0] == "from" || s.last[0] == "import")
	called := s.last[0] == "(" && (s.last[1] == "import" || s.last[1] == "require") && s.last[2] != "." && !strings.HasPrefix(after, "+")
	if (declared || called) && length > 2 {
		s.found, s.inClause = append(s.found, s.source[s.at+1:s.at+length-1]), false
	}
	s.push(literal, length)
}

// template takes the text from a backtick or a closing brace, up to the next backtick or "${".
func (s *scanner) template(rest string) {
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '`':
			s.quoted(i + 1)
			return
		case strings.HasPrefix(rest[i:], "${"):
			s.braces = append(s.braces, true)
			s.push("{", i+2)
			return
		}
	}
	s.push(literal, len(rest))
}

func regexpLength(rest string) int {
	inClass := false
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '\n':
			return i
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return len(rest)
}
