package main

import (
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	headingLine  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	headingLink  = regexp.MustCompile(`\]\(([^:)#]*)#([^)]+)\)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	fuzzTarget   = regexp.MustCompile(`(?m)^func (Fuzz\w+)`)
	jsonFieldRow = regexp.MustCompile("(?m)^\\| (`.*`) \\| (run|unit|attempt)[ ,]")
)

func TestDocsLinkToHeadingsThatExist(t *testing.T) {
	pages := readAll(t, "README.md", "docs/*.md", "docs/*/*.md", "testdata/*/README.md")
	anchors := map[string]bool{}
	for name, page := range pages {
		for _, match := range headingLine.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			anchor := name + "#" + strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
			if anchors[anchor] {
				t.Errorf("%s has two headings %q, so a link finds only the first", name, match[1])
			}
			anchors[anchor] = true
		}
	}
	for name, page := range pages {
		for _, match := range headingLink.FindAllStringSubmatch(page, -1) {
			target := name
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if !anchors[target+"#"+match[2]] {
				t.Errorf("%s links to #%s, which %s lacks", name, match[2], target)
			}
		}
	}
}

func TestDocsIndexEveryReferencePage(t *testing.T) {
	index := projectFile(t, "docs/reference/README.md")
	for name := range readAll(t, "docs/reference/*.md") {
		if page := path.Base(name); page != "README.md" && !strings.Contains(index, "]("+page+")") {
			t.Errorf("docs/reference/README.md does not list %s", page)
		}
	}
}

func TestDocsListEveryFuzzTarget(t *testing.T) {
	notes := projectFile(t, "docs/contributing/lab-notes.md")
	for name, source := range readAll(t, "internal/*/*_test.go", "internal/*/*/*_test.go") {
		for _, match := range fuzzTarget.FindAllStringSubmatch(source, -1) {
			pkg := strings.TrimPrefix(path.Dir(name), "internal/")
			if !regexp.MustCompile("(?m)^\\| `" + pkg + "` \\|.*`" + match[1] + "`").MatchString(notes) {
				t.Errorf("the lab notes do not list %s under %s", match[1], pkg)
			}
		}
	}
}

func TestDocsDescribeEachJSONFieldOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range jsonFieldRow.FindAllStringSubmatch(projectFile(t, referencePath), -1) {
		for field := range strings.SplitSeq(row[1], ", ") {
			if seen[field+row[2]] {
				t.Errorf("%s describes the %s's %s twice", referencePath, row[2], field)
			}
			seen[field+row[2]] = true
		}
	}
	if len(seen) == 0 {
		t.Errorf("%s has no table of JSON fields", referencePath)
	}
}
