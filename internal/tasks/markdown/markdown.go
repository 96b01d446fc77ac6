// Package markdown tells the headings, the code and the prose of a document apart, line by line.
package markdown

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	maxBytes = 2 * text.MB
	maxLines = 100_000
)

// A Line is one line of Markdown. We work on lines, and not on goldmark's tree,
// because people put several fields in one paragraph and their text must
// arrive as they wrote it.
type Line struct {
	Number int
	Text   string
	Code   bool
	// Level is a heading's, and 0 for any other line.
	Level int
	Title string
}

var (
	frontMatter  = regexp.MustCompile(`(?s)\A\s*---\n\w+:.*?\n---\n`)
	tightHeading = regexp.MustCompile(`^(#{2,6})([^#\s].*)`)
	fence        = regexp.MustCompile("^[\\s>]*(```|~~~)")
)

// Lines marks the headings and the code, and blanks what a reader of the rendered page
// would not see. The lines of source end in "\n". One for which isField holds is no heading.
func Lines(source string, isField func(string) bool) ([]Line, error) {
	if len(source) > maxBytes {
		return nil, errors.New("larger than the limit of 2 MB; split it into several files")
	}
	if strings.Count(source, "\n") > maxLines {
		return nil, errors.New("longer than the limit of 100,000 lines; split it into several files")
	}
	// Word processors leave no-break spaces, which Markdown does not take for spaces.
	source = strings.ReplaceAll(source, "\u00a0", " ")
	source = frontMatter.ReplaceAllStringFunc(source, func(s string) string { return strings.ReplaceAll(s, "---\n", "\n") })
	var lines []Line
	var starts []int
	offset := 0
	for s := range strings.SplitSeq(source, "\n") {
		lines = append(lines, Line{Number: len(lines) + 1, Text: strings.TrimRight(s, " \t")})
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
			if !strings.HasPrefix(strings.TrimSpace(lines[first].Text), "#") {
				// A rule typed right under a story's last field is not meant as an underline.
				if first != last || node.Level == 2 && isField(lines[first].Text) {
					break
				}
				if last+1 < len(lines) && strings.Trim(lines[last+1].Text, " =-") == "" {
					lines[last+1].Text = ""
					lines[first].Text = strings.Repeat("#", node.Level) + " " + title
				}
			}
			lines[first].Level, lines[first].Title = node.Level, title
		case *ast.FencedCodeBlock:
			closed := last+1 < len(lines) && fence.MatchString(lines[last+1].Text)
			if !closed && node.Parent() == root {
				return ast.WalkStop, fmt.Errorf("line %d: this code block is never closed, so it hides the rest of the file; end it with ```", first)
			}
			if closed {
				last++
			}
			for i := first - 1; i <= last; i++ {
				lines[i].Code = true
			}
		case *ast.HTMLBlock:
			if node.HTMLBlockType != ast.HTMLBlockType2 {
				break
			}
			if node.HasClosure() {
				last = at(node.ClosureLine)
			}
			_, rest, closed := strings.Cut(lines[last].Text, "-->")
			if !closed {
				return ast.WalkStop, fmt.Errorf("line %d: this comment is never closed, so it hides the rest of the file; end it with -->", first+1)
			}
			for i := first; i < last; i++ {
				lines[i].Text = ""
			}
			lines[last].Text = strings.TrimSpace(rest)
		}
		return ast.WalkContinue, nil
	})
	for i := range lines {
		lines[i].promote()
	}
	return lines, err
}

// promote makes a heading of a line that was clearly meant as one.
func (l *Line) promote() {
	if l.Code || l.Level > 0 {
		return
	}
	if m := tightHeading.FindStringSubmatch(strings.TrimSpace(l.Text)); m != nil && !strings.HasPrefix(l.Text, "    ") {
		l.Level, l.Title = len(m[1]), m[2]
	}
}
