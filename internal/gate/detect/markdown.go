package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	// Numbers, emoji and emphasis may come first, and a remark after.
	qualityTitle  = regexp.MustCompile(`(?i)^\PL*quality[\s_-]+commands?(\PL|$)`)
	shellLanguage = regexp.MustCompile(`(?i)^(|sh|bash|zsh|shell|shell-?session|shellscript|console|terminal|te?xt|plain(text)?)$`)
)

// FromMarkdown returns the commands under a document's "Quality Commands"
// heading, in order and each once. It reads code blocks, lists and tables, and
// failing those the inline code in paragraphs.
func FromMarkdown(doc string) []string {
	source := []byte(text.Decode([]byte(doc)))
	md := markdown{source}
	if !md.hasQualitySection() {
		return nil
	}
	root := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList)).
		Parser().Parse(mdtext.NewReader(source))

	var listed, mentioned []string
	level := 0 // of the section's heading, while we are in the section
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		if heading, ok := node.(*ast.Heading); ok {
			if heading.Level <= level {
				level = 0
			}
			if level == 0 && qualityTitle.MatchString(md.raw(heading)) {
				level = heading.Level
			}
		} else if level > 0 && node.Kind() == ast.KindParagraph {
			mentioned = append(mentioned, md.commands(node)...)
		} else if level > 0 {
			listed = append(listed, md.commands(node)...)
		}
	}
	if len(listed) == 0 {
		listed = mentioned
	}
	var commands []string
	for _, command := range listed {
		if !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

type markdown struct{ source []byte }

// hasQualitySection parses only blocks, since goldmark's time is quadratic in a line's unclosed links.
func (md markdown) hasQualitySection() bool {
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(mdtext.NewReader(md.source))
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindHeading && qualityTitle.MatchString(md.raw(node)) {
			return true
		}
	}
	return false
}

// raw is a block as it was written: goldmark would read __tests__ as bold.
func (md markdown) raw(block ast.Node) string {
	return string(block.Lines().Value(md.source))
}

func (md markdown) commands(block ast.Node) []string {
	if md.warnedAgainst(block) {
		return nil
	}
	switch block := block.(type) {
	case *ast.FencedCodeBlock:
		if !shellLanguage.Match(block.Language(md.source)) {
			return nil
		}
		return fromCodeBlock(md.raw(block))
	case *ast.CodeBlock:
		return fromCodeBlock(md.raw(block))
	case *ast.Paragraph, *ast.TextBlock:
		prose := md.prose(block)
		if len(prose.code) == 0 {
			return fromPlainText(md.raw(block))
		}
		return prose.commands()
	case *table.Table:
		return md.fromTable(block)
	}
	var commands []string
	for child := block.FirstChild(); child != nil; child = child.NextSibling() {
		// Once an item has given its command, the rest of it explains that command.
		if block.Kind() == ast.KindListItem && len(commands) > 0 && child.Kind() != ast.KindFencedCodeBlock {
			continue
		}
		commands = append(commands, md.commands(child)...)
	}
	return commands
}

// warnedAgainst reports whether a line such as "Never run:" introduces block.
func (md markdown) warnedAgainst(block ast.Node) bool {
	before := block.PreviousSibling()
	if before == nil || before.Kind() != ast.KindParagraph && before.Kind() != ast.KindTextBlock && before.Kind() != ast.KindHeading {
		return false
	}
	words := md.prose(before).words
	last := words[len(words)-1]
	return negation.MatchString(last) && (before.Kind() == ast.KindHeading || strings.HasSuffix(strings.TrimSpace(last), ":"))
}

// fromTable reads the column headed "command", or else each row's first cell
// that holds one.
func (md markdown) fromTable(t *table.Table) []string {
	var titled []bool
	for cell := t.FirstChild().FirstChild(); cell != nil; cell = cell.NextSibling() {
		titled = append(titled, strings.Contains(strings.ToLower(md.raw(cell)), "command"))
	}
	column := slices.Index(titled, true)

	var commands []string
	for row := t.FirstChild().NextSibling(); row != nil; row = row.NextSibling() {
		for i, cell := 0, row.FirstChild(); cell != nil; i, cell = i+1, cell.NextSibling() {
			if column >= 0 && i != column {
				continue
			}
			prose := md.prose(cell)
			found := prose.commands()
			if len(prose.code) == 0 {
				found = fromPlainText(strings.ReplaceAll(md.raw(cell), `\|`, "|"))
			}
			if len(found) > 0 {
				commands = append(commands, found...)
				break
			}
		}
	}
	return commands
}

func (md markdown) prose(block ast.Node) prose {
	var p prose
	var current strings.Builder
	// The callback returns no error.
	_ = ast.Walk(block, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			if entering {
				p.words = append(p.words, current.String())
			} else {
				p.code = append(p.code, strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(current.String(), "\n", " ")), "$ "))
			}
			current.Reset()
		case *ast.Text:
			if entering {
				current.Write(node.Segment.Value(md.source))
			} else if node.SoftLineBreak() || node.HardLineBreak() {
				current.WriteByte('\n')
			}
		}
		return ast.WalkContinue, nil
	})
	p.words = append(p.words, current.String())
	return p
}
