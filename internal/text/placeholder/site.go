package placeholder

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is the way the shell reads the text at some point of a command.
type quoting int

const (
	comment quoting = iota // not read at all
	bare
	singleQuoted
	doubleQuoted // also the body of <<EOF
	verbatim     // the body of <<'EOF'
	operand      // the word in ${name:-word} or ${name#word}
	arithmetic
	unparsed // the command is not valid shell, as far as we can tell
)

// A site is the place of one placeholder in the syntax of a command.
type site struct {
	quoting quoting
	// reread is set inside backticks, here-documents and ${...}, where the shell
	// goes over the text more than once and shells differ about escapes.
	reread bool
	// afterName is set in $name{file}, where a value would lengthen the name.
	afterName bool
	// ends holds the delimiters of the here-documents around the site.
	ends []string
	// stripsTabs is set in the body of <<-EOF.
	stripsTabs bool
}

// located remembers the sites of the latest templates, since each is filled in for every unit.
var located = struct {
	sync.Mutex
	sites map[string][]site
}{sites: map[string][]site{}}

const maxLocated = 256

// sitesOf is locate, from memory if it can be. The result is shared.
func sitesOf(template string, holes []hole) []site {
	located.Lock()
	defer located.Unlock()
	if located.sites[template] == nil {
		if len(located.sites) == maxLocated {
			clear(located.sites)
		}
		located.sites[template] = locate(template, holes)
	}
	return located.sites[template]
}

// locate returns the site of each hole. It parses the command with a marker in
// each, since the parser's offsets do not hold inside backticks.
func locate(template string, holes []hole) []site {
	prefix := "hole_"
	for strings.Contains(template, prefix) {
		prefix += "x"
	}
	markers := make([]string, len(holes))
	for i := range holes {
		markers[i] = fmt.Sprintf("%s%d_", prefix, i)
	}
	sites := make([]site, len(holes))
	file, err := parse(fill(template, holes, markers))
	if err != nil {
		for i := range sites {
			sites[i].quoting = unparsed
		}
		return sites
	}

	marker := regexp.MustCompile(prefix + `(\d+)_`)
	var stack []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			stack = stack[:len(stack)-1]
			return true
		}
		stack = append(stack, node)
		for _, match := range marker.FindAllStringSubmatch(literal(node), -1) {
			if i, err := strconv.Atoi(match[1]); err == nil && i < len(sites) {
				sites[i] = siteAt(stack)
			}
		}
		return true
	})
	return sites
}

// parse falls back on bash's grammar, because sh is bash on macOS.
func parse(command string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil {
		return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
	}
	return file, nil
}

// literal returns the text of a leaf, and "" for other nodes.
func literal(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.Lit:
		return node.Value
	case *syntax.SglQuoted:
		return node.Value
	}
	return ""
}

// siteAt describes the last node of a path that starts at the root.
func siteAt(path []syntax.Node) site {
	s := site{quoting: bare}
	for i, node := range path {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			s.quoting = singleQuoted
		case *syntax.DblQuoted:
			s.quoting = doubleQuoted
		case *syntax.CmdSubst:
			s.quoting = bare
			s.reread = s.reread || node.Backquotes
		case *syntax.ArithmExp, *syntax.ArithmCmd:
			s.quoting = arithmetic
		case *syntax.ParamExp:
			if path[i+1] == node.Param {
				s.afterName = true
			} else {
				s.quoting, s.reread = operand, true
			}
		case *syntax.Redirect:
			if path[i+1] != node.Hdoc {
				break
			}
			end, quoted := delimiter(node.Word)
			s.ends = append(s.ends, end)
			s.stripsTabs = s.stripsTabs || node.Op == syntax.DashHdoc
			if quoted {
				s.quoting = verbatim
			} else {
				s.quoting, s.reread = doubleQuoted, true
			}
		}
	}
	return s
}

// delimiter returns the line that ends a here-document, and whether any of it
// was quoted, which turns expansion off in the body.
func delimiter(word *syntax.Word) (end string, quoted bool) {
	for node := range syntax.Preorder(word) {
		end += literal(node)
	}
	end = strings.ReplaceAll(end, `\`, "")
	return end, end != word.Lit()
}
