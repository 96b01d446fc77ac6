package recipe

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	runnerConfig = regexp.MustCompile(`^((jest|vitest|vite|ava|karma|playwright)\.conf(ig)?\.|\.mocharc|jasmine\.json)`)
	// patternSetting is a runner's setting that picks the test files, with its value.
	patternSetting = regexp.MustCompile(`\b(?:testMatch|testRegex|include|files|spec|spec_files)["']?\s*:\s*(\[\s*(?:(?:"[^"]*"|'[^']*'|/[^\n]*/)\s*,?\s*)*\]|"[^"]*"|'[^']*'|.*)`)
	// A glob or a regular expression has a wildcard or an anchor, which a set-up file's name lacks.
	filePattern = regexp.MustCompile(`[^\s"']*[*$\\][^\s"']*`)
	javaScript  = regexp.MustCompile(`[.({,|][cm]?jsx?\b`)
	typeScript  = regexp.MustCompile(`\b[cm]?tsx?\b|\[(jt|tj)\]|\((j\|t|t\|j)\)`)
)

// JavaScriptOnlyTests lists the places that have the test runner look for JavaScript alone,
// so that it would pass over a test that is renamed to TypeScript.
func (p *project) JavaScriptOnlyTests() string {
	var manifest struct {
		Scripts          map[string]string
		Jest, Mocha, Ava json.RawMessage
	}
	p.readManifest(&manifest)
	var scripts string
	for name, script := range manifest.Scripts {
		if strings.HasPrefix(name, "test") {
			scripts += script + "\n"
		}
	}
	all := string(slices.Concat(manifest.Jest, manifest.Mocha, manifest.Ava))
	var places []string
	if onlyJavaScript(scripts) || onlyJavaScript(patternSettings(all)) {
		places = append(places, "`package.json`")
	}
	entries, _ := os.ReadDir(p.root) // package.json was found there
	for _, entry := range entries {
		if runnerConfig.MatchString(entry.Name()) {
			content, _ := p.read(entry.Name())
			if all += text.Decode(content); onlyJavaScript(patternSettings(text.Decode(content))) {
				places = append(places, "`"+entry.Name()+"`")
			}
		}
	}
	if len(places) == 0 && (p.Uses("mocha") || p.Uses("ava") || p.Uses("jasmine")) && !typeScript.MatchString(scripts+all) {
		return "the runner's defaults"
	}
	return strings.Join(places, " and ")
}

func patternSettings(config string) string {
	return strings.Join(patternSetting.FindAllString(config, -1), "\n")
}

func onlyJavaScript(settings string) bool {
	patterns := filePattern.FindAllString(settings, -1)
	return slices.ContainsFunc(patterns, javaScript.MatchString) && !slices.ContainsFunc(patterns, typeScript.MatchString)
}
