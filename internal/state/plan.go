package state

// Plan replaces the run's units. Those that stay keep their history.
type Plan struct {
	// Base is the commit that the run stands on. FirstBase is the one on which its work began, once it has left that.
	Base      string `json:"base"`
	FirstBase string `json:"first_base,omitempty"`
	Units     []Spec `json:"units"`
	Links     []Link `json:"links,omitempty"`
	// Findings are those of a burn-down at Base, by file.
	Findings map[string]int `json:"findings,omitempty"`
}

// A Kind is what a unit is made from.
type Kind string

// The kinds of unit. Files is the zero value, to keep large plans small.
const (
	Files Kind = ""
	Story Kind = "story"
	// Loop is a task that is iterated until the agent claims it complete.
	Loop Kind = "loop"
	// Before and After are the first and last steps of a migration.
	Before Kind = "before"
	After  Kind = "after"
)

// IsStep reports whether it is a migration's first or last step.
func (k Kind) IsStep() bool { return k == Before || k == After }

// A Spec is what a plan says of a unit.
type Spec struct {
	ID        string   `json:"id"`
	Kind      Kind     `json:"kind,omitempty"`
	Files     []string `json:"files,omitempty"`
	DependsOn []string `json:"depends_on,omitempty"`
	// After are dependencies that the source implies and does not declare.
	After []string `json:"after,omitempty"`
	// Follows must have ended, well or not, before it starts. They are many, so they are
	// numbers: places in the plan's units, which go on into its links.
	Follows []int  `json:"follows,omitempty"`
	Title   string `json:"title,omitempty"`
	// TaskHash is a digest of the unit's own task.
	TaskHash string `json:"wording,omitempty"`
	// NotesHash is a digest of a story's notes, even of none. Older releases kept no such digest.
	NotesHash string `json:"notes,omitempty"`
	// Criteria counts its acceptance criteria.
	Criteria int `json:"criteria,omitempty"`
	// Deleted says that a new base has none of the Files, whose paths may now be other files'.
	Deleted bool `json:"deleted,omitempty"`
	// Rank is the unit's place in the order of starting; the ranks of a plan are 0 to n-1.
	Rank int `json:"rank"`
}

// CountIn adds up the counts of the unit's files.
func (s Spec) CountIn(byFile map[string]int) (total int) {
	if s.Deleted {
		return 0
	}
	for _, file := range s.Files {
		total += byFile[file]
	}
	return total
}

// A Source is where a run's units come from, as the user named it.
type Source struct {
	// Command is the one that began the run: "migrate", "run" or "loop".
	Command string `json:"command"`
	// Path is the PRD or the task file, from the repository's root.
	Path string `json:"path,omitempty"`
	// Feature is the PRD's branchName.
	Feature string `json:"feature,omitempty"`
	// Tag is the list that it reads of a Task Master file.
	Tag string `json:"tag,omitempty"`
	// Before and After are task files, from the repository's root.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Dir is the folder that it was typed in, relative to the repository's root.
	Dir string `json:"dir,omitempty"`
	// Project is the folder of the project that it is for, and "" for the root.
	Project  string   `json:"project,omitempty"`
	Patterns []string `json:"patterns,omitempty"`
	// ErrorsFrom is the command whose findings choose the files of a burn-down.
	ErrorsFrom string `json:"errors_from,omitempty"`
	// Files are the lines that --files-from gave.
	Files   []string `json:"files,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	Grep    string   `json:"grep,omitempty"`
	GroupBy string   `json:"group_by,omitempty"`
	Batch   int      `json:"batch,omitempty"`
	Limit   int      `json:"limit,omitempty"`
}
