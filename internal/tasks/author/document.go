// Package author writes PRDs: from Markdown, from a wish, or by giving an
// existing one its dependencies.
package author

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
)

// A document is a PRD in the commonest dialect, which ralph.sh reads too.
type document struct {
	Project     string   `json:"project"`
	Branch      string   `json:"branchName"`
	Description string   `json:"description,omitempty"`
	Gates       []string `json:"qualityGates,omitempty"`
	Stories     []story  `json:"userStories"`
}

type story struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Criteria    []string `json:"acceptanceCriteria,omitempty"`
	Files       []string `json:"files,omitempty"`
	// An empty list frees the story, while no list at all leaves the PRD in order.
	DependsOn []string `json:"dependsOn,omitzero"`
	Priority  int      `json:"priority"`
	Passes    bool     `json:"passes"`
	// Status is given only to set the story aside.
	Status string `json:"status,omitempty"`
}

// A Draft is a PRD that has no errors and is not yet saved.
type Draft struct {
	JSON []byte
	PRD  *prd.PRD
	// Init is a set-up script, for an empty project.
	Init string
	// Notes are what its reader should know of how it was made.
	Notes []string
}

func (d document) draft() (Draft, error) {
	d.Branch = cmp.Or(d.Branch, branchFor(d.Project))
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(d); err != nil {
		return Draft{}, err
	}
	parsed, err := prd.Parse(out.Bytes())
	return Draft{JSON: out.Bytes(), PRD: parsed}, err
}

var branchWord = pattern(`[\pL\pN]{1,40}`)

func branchFor(project string) string {
	return "ralph/" + cmp.Or(strings.Join(branchWord().FindAllString(strings.ToLower(project), 6), "-"), "prd")
}
