package prd

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestReferenceListsEverySpelling(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/prds.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "### Dialects\n")
	section, _, _ = strings.Cut(section, "### Stories side by side\n")
	section = fold(section)

	spellings := slices.Concat(listKeys, projectKeys, branchKeys, idKeys, titleKeys, descriptionKeys,
		criteriaKeys, dependencyKeys, doneKeys, asideKeys, gateKeys,
		slices.Collect(maps.Keys(doneWords)), slices.Collect(maps.Keys(asideWords)), slices.Collect(maps.Keys(priorityWords)))
	for _, word := range spellings {
		if word != "" && !strings.Contains(section, "`"+word+"`") {
			t.Errorf("the reference does not list %q", word)
		}
	}
}
