// Package planner turns a source of work into a Plan: units, and the
// dependencies between them.
package planner

// maxUnits is the largest plan that a run accepts.
const maxUnits = 100_000

// A Unit is one small change: one agent's job and one commit.
type Unit struct {
	// ID is unique in its plan.
	ID string
	// Files are the paths that the unit is about, from the repository root.
	Files []string
	// Size is the bytes in Files, a hint at how long the unit will take.
	Size int64
	// DependsOn lists the units that must be done before this one starts.
	DependsOn []string
	// After is like DependsOn, for an order that the source implies and does not declare.
	After []string
	// Follows lists the units and links that must have ended, well or not, before this one starts.
	Follows []string
	// Priority breaks ties between ready units; lower goes first.
	Priority int

	// The rest is for units that have a task of their own: stories and task files.

	Title string
	// Task is the unit's text in full.
	Task string
	// Notes are the part of Task that people add to help it along.
	Notes string
	// Wording is a digest of the part of Task that says what to do, without the bookkeeping.
	Wording  string
	Criteria []string
	// Gates are the unit's own.
	Gates []string
	// Done says that the source marks it so.
	Done bool
	// Aside is the source's word for a unit that is neither done nor to be done, such as "cancelled" or "optional".
	Aside string
	// Deferred says that it is set aside only for now, and with it the units whose DependsOn name it.
	Deferred bool
}

// A Link lets many units follow many without an entry for each pair. It has ended when all that it follows has.
type Link struct {
	// ID is no unit's.
	ID      string
	Follows []string
}

// A Plan is the work of one run, in plan order.
type Plan struct {
	Units []Unit
	Links []Link
	// Project, Description, Branch and Gates are what a PRD says of itself.
	Project, Description, Branch string
	Gates                        []string
	// Tag is the one that was read of a Task Master file, and OtherTags are the rest that have tasks.
	Tag       string
	OtherTags []string
	// Documents are the spec and design files that the units' agents should know of, from the repository root.
	Documents []string
	// Sequential says that the units declare no dependencies, and so follow each other.
	Sequential bool
	// Findings counts, by file, the findings that the plan was made from, if any. Those that name no file are under "".
	Findings map[string]int
	// Warnings are things that the user should know and that stop nothing.
	Warnings []string
}
