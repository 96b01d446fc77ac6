package prd

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// foreignFormats are the task lists that we do not read, each known by its
// file's extension or by how it begins. The first that fits counts.
var foreignFormats = []struct {
	name       string
	extensions []string
	begins     *regexp.Regexp
}{
	{"a beads issue list", []string{".beads"}, regexp.MustCompile(`^\s*\{[^\n]*"issue_type"[^\n]*\}\s*(\n\s*\{|$)`)},
	{"JSON Lines", nil, regexp.MustCompile(`^\s*\{[^\n]*\}\s*\n\s*\{`)},
	{"an SQLite database", nil, regexp.MustCompile(`^SQLite format 3\x00`)},
	{"TOML", []string{".toml"}, regexp.MustCompile(`(?m)\A(\s*#.*\n)*\s*(\[\[?[a-zA-Z][\w.-]+\]\]?\s*$|[\w-]+ *= *["\[\d])`)},
	{"YAML", []string{".yaml", ".yml"}, regexp.MustCompile(`^(\s*(#.*|---|%YAML.*)\n)*(\s*- +[\w-]+: |(\s*[\w-]+: .*\n)*\s*[\w-]+: *\n\s*- +[\w-]+: )`)},
	{"XML", []string{".xml"}, regexp.MustCompile(`^\s*<\?xml`)},
	{"a spreadsheet", []string{".csv", ".tsv", ".xlsx"}, nil},
}

func errForeign(format string) error {
	return fmt.Errorf("this is %s, a format that ralph-fanout does not read; write the tasks as a Markdown checklist (`- [ ] what to do`), or as a prd.json", format)
}

// explainForeign replaces the error for data that did not parse, if that is because of its format.
func explainForeign(data []byte, err error) error {
	// A beads issue is one line, which may be long.
	head := text.Decode(data[:min(len(data), 64<<10)])
	for _, format := range foreignFormats {
		if format.begins != nil && format.begins.MatchString(head) {
			return errForeign(format.name)
		}
	}
	return err
}

// refuseByName catches what would pass for a checklist, as YAML does that has boxes in a description. JSON may have any name.
func refuseByName(path string, data []byte) error {
	for _, format := range foreignFormats {
		for _, extension := range format.extensions {
			if strings.EqualFold(filepath.Ext(path), extension) && (len(data) == 0 || !opensJSON.Match(bytes.TrimPrefix(data, []byte("\uFEFF")))) {
				return fmt.Errorf("%s: %w", text.Name(path), errForeign(format.name))
			}
		}
	}
	return nil
}
