package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```")
	blockLine  = regexp.MustCompile(`(?m)^block (\S+) '(.*)'$`)
	makeLine   = regexp.MustCompile("(?m)(?:^|`)make ([a-z][a-z-]*)")
	localLink  = regexp.MustCompile(`\]\(([^:)#]+)[^:)]*\)`)
)

// readAll returns the project's files that match the patterns, by their paths from its root.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[strings.TrimPrefix(path, "../../")] = string(content)
		}
	}
	return files
}

func blocksOf(page string) []string {
	var blocks []string
	for _, match := range shellBlock.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestDocsCommands runs testdata/docs. There, `block PAGE TEXT` copies to $WORK/block
// the page's first shell block that holds TEXT.
func TestDocsCommands(t *testing.T) {
	pages := readAll(t, "README.md", "docs/*.md", "docs/*/*.md")
	delete(pages, "docs/reference/fleet.md") // needs a server, so TestFleet runs it
	find := func(page, text string) string {
		blocks := blocksOf(pages[page])
		if i := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, text) }); i >= 0 {
			return blocks[i]
		}
		return ""
	}
	covered := map[string]bool{}
	for _, script := range readAll(t, "testdata/docs/*.txtar") {
		for _, match := range blockLine.FindAllStringSubmatch(script, -1) {
			covered[find(match[1], match[2])] = true
		}
	}
	for name, page := range pages {
		for _, block := range blocksOf(page) {
			if strings.Contains(block, "ralph-fanout ") && !covered[block] {
				t.Errorf("no script in testdata/docs runs this block of %s:\n%s", name, block)
			}
		}
	}

	params := scriptParams(t, "docs")
	params.Cmds["block"] = func(ts *testscript.TestScript, _ bool, args []string) {
		block := find(args[0], args[1])
		if block == "" {
			ts.Fatalf("%s has no block with %q", args[0], args[1])
		}
		ts.Check(os.WriteFile(ts.Getenv("WORK")+"/block", []byte(block), 0o644))
	}
	testscript.Run(t, params)
}

func TestDocsNameWhatExists(t *testing.T) {
	makefile := readAll(t, "Makefile")["Makefile"]
	for name, page := range readAll(t, "README.md", "docs/*.md", "docs/*/*.md") {
		for _, match := range makeLine.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(makefile, "\n"+match[1]+":") {
				t.Errorf("%s names `make %s`, which the Makefile lacks", name, match[1])
			}
		}
		for _, match := range localLink.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join("../..", filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s has a broken link: %v", name, err)
			}
		}
	}
}
