// Package filename judges files by their paths alone: whether a glob names one,
// whether it is source or a test, and what a change has renamed it to.
package filename

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// Matched against a name without its extension: a.test, a_spec, test_a, ATest, tests.
	testStem    = regexp.MustCompile(`[._-](test|spec)s?$|[._](cy|e2e|test-d|unittest|SUITE)$|^test[_-]|^tests?$|[a-zA-Z0-9](Tests?|TestCase)$|^Test[A-Z]`)
	testFolder  = regexp.MustCompile(`(^|/)(__tests__|[tT]ests?|specs?|e2e|androidTest|[^/]+(\.Tests?|Tests))/`)
	testSupport = regexp.MustCompile(`(^|/)(testdata|_*fixtures?_*|__mocks__|__snapshots__|node_modules|vendor)/|/__init__\.py$`)

	scriptExtensions = strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .coffee")
	sourceExtensions = append(strings.Fields(`
		.go .rs .py .rb .php .java .kt .scala .groovy .clj .cs .fs .swift .m .mm .dart .c .cc .cpp .cxx
		.ex .exs .erl .hs .ml .lua .pl .t .r .jl .zig .sh .bash .bats .feature`), scriptExtensions...)
)

// IsSource goes by the extension.
func IsSource(file string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(path.Ext(file)))
}

// IsTest goes by the naming customs of the common ecosystems. Fixtures and
// snapshots are not tests: they come and go with the code.
func IsTest(file string) bool {
	if !IsSource(file) || IsTestSupport(file) {
		return false
	}
	switch ext := path.Ext(file); {
	case ext == ".go":
		return strings.HasSuffix(file, "_test.go")
	case ext == ".t" || ext == ".bats" || ext == ".feature":
		return true
	case IsJavaScript(file) && !strings.ContainsAny(stem(file), "._-") && stem(file) != "test":
		// SpeedTest.tsx and TestBanner.tsx are components.
		return testFolder.MatchString(file)
	}
	return testStem.MatchString(stem(file)) || testFolder.MatchString(file)
}

// IsJavaScript reports whether file is in JavaScript, TypeScript or a language that embeds them.
func IsJavaScript(file string) bool { return slices.Contains(scriptExtensions, path.Ext(file)) }

// IsTestSupport reports whether file is a fixture, a snapshot or a dependency.
func IsTestSupport(file string) bool { return testSupport.MatchString(file) }
