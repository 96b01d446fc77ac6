package author

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
)

// A line is one line of Markdown. We work on lines, and not on goldmark's tree,
// because people put several fields in one paragraph and their text must
// arrive as they wrote it.
type line struct {
	number int
	text   string
	code   bool
	// level is a heading's, and 0 for any other line.
	level int
	title string
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// boldLevel is for a story that is opened by a bold line and not by a heading.
const boldLevel = 7

var (
	frontMatter  = pattern(`(?s)\A\s*---\n\w+:.*?\n---\n`)
	tightHeading = pattern(`^(#{2,6})([^#\s].*)`)
	boldLine     = pattern(`^(\*\*|__)`)
	rule         = pattern(`^\s*([-*_]\s*){3,}$`)
	fence        = pattern("^[\\s>]*(```|~~~)")
)

// readLines marks the headings and the code, and drops what a reader of the
// rendered page would not see.
func readLines(source string) ([]line, error) {
	// Word processors leave no-break spaces, which Markdown does not take for spaces.
	source = strings.ReplaceAll(source, "\u00a0", " ")
	source = frontMatter().ReplaceAllStringFunc(source, func(s string) string { return strings.ReplaceAll(s, "---\n", "\n") })
	var lines []line
	var starts []int
	offset := 0
	for s := range strings.SplitSeq(source, "\n") {
		lines = append(lines, line{number: len(lines) + 1, text: strings.TrimRight(s, " \t")})
		starts = append(starts, offset)
		offset += len(s) + 1
	}
	at := func(segment mdtext.Segment) int {
		i, _ := slices.BinarySearch(starts, segment.Start+1)
		return i - 1
	}
	raw := []byte(source)
	// Only blocks matter here, and inline parsing is quadratic in a paragraph's brackets.
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...), parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...)).
		Parse(mdtext.NewReader(raw))
	err := ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		first, last := at(node.Lines().At(0)), at(node.Lines().At(node.Lines().Len()-1))
		switch node := node.(type) {
		case *ast.Heading:
			title := strings.TrimSpace(string(node.Lines().Value(raw)))
			if !strings.HasPrefix(strings.TrimSpace(lines[first].text), "#") {
				// A rule typed right under a story's last field is not meant as an underline.
				if first != last || node.Level == 2 && readLabel(lines[first]).value != "" {
					break
				}
				if last+1 < len(lines) && strings.Trim(lines[last+1].text, " =-") == "" {
					lines[last+1].text = ""
					lines[first].text = strings.Repeat("#", node.Level) + " " + title
				}
			}
			lines[first].level, lines[first].title = node.Level, title
		case *ast.FencedCodeBlock:
			closed := last+1 < len(lines) && fence().MatchString(lines[last+1].text)
			if !closed && node.Parent() == root {
				return ast.WalkStop, fmt.Errorf("line %d: this code block is never closed, so it hides the rest of the file; end it with ```", first)
			}
			if closed {
				last++
			}
			for i := first - 1; i <= last; i++ {
				lines[i].code = true
			}
		case *ast.HTMLBlock:
			if node.HTMLBlockType != ast.HTMLBlockType2 {
				break
			}
			if node.HasClosure() {
				last = at(node.ClosureLine)
			}
			_, rest, closed := strings.Cut(lines[last].text, "-->")
			if !closed {
				return ast.WalkStop, fmt.Errorf("line %d: this comment is never closed, so it hides the rest of the file; end it with -->", first+1)
			}
			for i := first; i < last; i++ {
				lines[i].text = ""
			}
			lines[last].text = strings.TrimSpace(rest)
		}
		return ast.WalkContinue, nil
	})
	for i := range lines {
		lines[i].promote()
	}
	return lines, err
}

// promote makes a heading of a line that was clearly meant as one.
func (l *line) promote() {
	if l.code || l.level > 0 {
		return
	}
	if m := tightHeading().FindStringSubmatch(strings.TrimSpace(l.text)); m != nil && !strings.HasPrefix(l.text, "    ") {
		l.level, l.title = len(m[1]), m[2]
	}
}

// A section is lines[start:end]: a heading and all that is below it.
type section struct{ start, end int }

func sectionAt(lines []line, start int) section {
	end := start + 1
	for end < len(lines) && (lines[end].level == 0 || lines[end].level > lines[start].level) {
		end++
	}
	return section{start, end}
}

// join is the text of lines, without rules and runs of blank lines.
func join(lines []line) string {
	var out []string
	for _, l := range lines {
		if l.code || !l.blank() && !rule().MatchString(l.text) {
			out = append(out, l.text)
		} else if len(out) > 0 && out[len(out)-1] != "" {
			out = append(out, "")
		}
	}
	return strings.TrimSpace(strings.Join(out, "\n"))
}
