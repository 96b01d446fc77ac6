// Package prompt writes what an agent is told for one attempt.
package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Parts are what a prompt is made from. Placeholders are already filled in.
type Parts struct {
	Task string
	// Template is Task before they were, if it may have had any, and Cached says that the agent's CLI lets units share a cache.
	Template string
	Cached   bool
	Unit     string
	Files    []string
	Related  Related
	// Story, Loop or Step is set for a unit that is not files to migrate.
	Story *Story
	Loop  *Loop
	Step  bool
	// Hint is what the user added when they retried the unit.
	Hint      string
	Questions Questions
	// Comment is set when the task is done, and only the Hint is open.
	Comment *Comment
	// Folder is where the project is, if not at the root.
	Folder string
	// Red are the gates that failed on the branch before any work.
	Red []worker.Failure
	// Gates are commands; Protect and Allow are globs.
	Gates, Protect, Allow []string
	// Ratchets are the commands that may be red already.
	Ratchets []string
	// MergeGates are the commands that run only on merged results.
	MergeGates []string
	// SameGates says that Gates, Ratchets and MergeGates are the run's, with nothing of the unit's in them.
	SameGates bool
	// Patterns are the lasting learnings at the top of progress.txt.
	Patterns []string
	// Learnings are oldest first.
	Learnings []Learning
	Examples  []Example

	Attempt, Attempts int
	// Failure is the last attempt's, and Merged says that it showed only on the merged result.
	Failure *worker.Failure
	Merged  bool
	// AfterCodemod says that the edits and the failure are a codemod's.
	AfterCodemod bool
	// BothFailed is how a gate failed when the unit's insertions were kept beside the branch's.
	BothFailed *worker.Failure
}

type writer struct{ strings.Builder }

func (w *writer) section(title, body string) {
	if body = strings.TrimSpace(body); body != "" {
		fmt.Fprintf(w, "\n## %s\n\n%s\n", title, body)
	}
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + item + "\n")
	}
	return list.String()
}

// Build returns the prompt, and the start of it that other units have too. A model's cache
// keeps that start only while it stays the same, so what changes as units land comes after it.
// The prompt begins with our own words, because agent CLIs take a leading slash for a command.
func Build(p Parts) (whole, shared string) {
	var all, own writer
	if p.Comment != nil {
		all.WriteString(commentOpening)
	} else if p.Loop != nil {
		all.WriteString("You are one iteration of a loop that works on a task until it is complete, in a git worktree of its own. Each iteration starts with no memory of the last.\n")
	} else {
		all.WriteString("You are making one small part of a larger change, in a git worktree of your own. Other agents are making the other parts.\n")
	}
	switch {
	case p.Comment != nil:
		p.writeComment(&own)
	case p.Story != nil:
		p.Story.write(&all, &own, p.Unit, p.Task)
	case p.Step || p.Loop != nil && p.Loop.Checklist:
		own.section("Task", p.Task)
	case p.Loop != nil:
		all.section("Task", p.Task)
		own.section("Your iteration", "Work on the task now.")
	default:
		common, rest := p.splitTask()
		if all.section("Task", common); common == "" {
			own.section("Task", rest)
			rest = ""
		}
		own.section("Your unit", p.unit()+"\n"+rest)
	}
	if p.Comment == nil {
		own.section("Guidance from the user", p.Hint)
	}
	p.Questions.write(&own, p.Unit)
	gates := &own
	if p.SameGates {
		gates = &all
	}
	if len(p.Gates) > 0 {
		gates.section("Gates", "Before you finish, make sure that each of these commands would pass. Your work is kept only if they do.\n\n"+text.Fenced("sh", strings.Join(p.Gates, "\n")))
	}
	if len(p.Ratchets) > 0 {
		gates.section("No new errors", "These commands may report errors or failed tests already. Your work is kept only if it adds none, and fixing one does not make up for another. "+
			"Those that were there before need no fixing unless your task says so.\n\n"+text.Fenced("sh", strings.Join(p.Ratchets, "\n")))
	}
	if len(p.MergeGates) > 0 {
		gates.section("Merge gates", "Once you have finished, your work is merged with that of others, and comes back to you unless these pass too. "+
			"They are run for you then, and may be slow.\n\n"+text.Fenced("sh", strings.Join(p.MergeGates, "\n")))
	}
	for _, f := range p.Red {
		gates.section("A gate that is red already", "Before any of this run's work, "+f.Reason+". It must pass for your work to be kept.\n\n"+text.Fenced("", finding.Brief(f.Output, 30, 2000)))
	}
	all.section("Rules", bullets(p.rules()))
	all.section("Codebase patterns", bullets(first(p.Patterns)))
	own.section("Related files", p.Related.write())
	own.section("Worked examples", writeExamples(p.Examples))
	own.section("Learnings so far", standing(p.Learnings))
	own.section("The previous attempt", p.previous())
	return all.String() + own.String(), all.String()
}

// splitTask divides a migration's task into what every unit is told, and the rest. One {file} in its
// first line would keep all of a long task out of the cache. So such a task is given as it
// was written, and then the lines with placeholders once more, filled in.
func (p Parts) splitTask() (common, rest string) {
	if p.Template == "" || p.Template == p.Task {
		return p.Task, ""
	}
	written, filled := strings.Split(p.Template, "\n"), strings.Split(p.Task, "\n")
	if !p.Cached || len(written) != len(filled) { // a file's name has a line break
		return "", p.Task
	}
	same := 0
	var lines []string
	for i, line := range written {
		if line == filled[i] {
			same += len(line)
		} else {
			lines = append(lines, filled[i])
		}
	}
	if same < agent.MinShared {
		return "", p.Task
	}
	return p.Template, "The task is written for any unit. With their placeholders filled in for this one, these of its lines read:\n\n" + text.Fenced("", strings.Join(lines, "\n"))
}

// Claim returns what a verifier is to hold the work to, and the start of it that other units have too.
func Claim(p Parts) (whole, shared string) {
	switch {
	case p.Comment != nil:
		return p.commentClaim() + p.Questions.claim(p.Unit), ""
	case p.Story != nil:
		whole = p.Story.Text
	case p.Loop != nil || p.Step:
		whole = p.Task
	default:
		var rest string
		if shared, rest = p.splitTask(); shared == "" {
			whole = rest + "\n\n" + p.unit()
		} else {
			shared += "\n\n"
			whole = strings.TrimRight(shared+p.unit()+"\n"+rest, "\n")
		}
	}
	if p.Hint != "" {
		whole += "\n\nGuidance from the user:\n\n" + p.Hint
	}
	return whole + p.Questions.claim(p.Unit), shared
}

func (p Parts) unit() string {
	return fmt.Sprintf("Unit: %s\n\nApply the task to these files, and change others only where the task needs it:\n\n%s", text.Name(p.Unit), bullets(names(p.Files)))
}

func (p Parts) rules() []string {
	rules := []string{
		"Stay in the current folder. Do not commit, switch branches, stash or push: your edits are committed for you.",
		"Do not delete, skip or weaken tests, and do not change the gates or their configuration.",
	}
	if p.Folder != "" {
		rules = append(rules, fmt.Sprintf("The project is in %s below the current folder, and the task may name paths from there.", text.Name(p.Folder+"/")))
	}
	switch {
	case p.Step:
		rules[1] = "Do not delete, skip or weaken tests. You may change scripts and configuration as the task needs."
	case p.Story != nil && p.Comment != nil:
		rules = append(rules, "Do not edit the PRD or mark anything done.")
	case p.Story != nil:
		rules = append(rules, storyRules...)
	case p.Loop != nil:
		rules = append(rules, p.Loop.rules()...)
	}
	open := "do the task"
	if p.Comment != nil {
		rules, open = append(rules, commentRules...), "apply the comment"
	}
	if protect := slices.DeleteFunc(slices.Clone(p.Protect), func(glob string) bool { return strings.HasPrefix(glob, "!") }); len(protect) > 0 {
		rules = append(rules, "Do not change paths that match: "+strings.Join(protect, ", "))
	}
	if len(p.Allow) > 0 {
		rules = append(rules, "Change only paths that match: "+strings.Join(p.Allow, ", "))
	}
	if p.Questions.MayAsk || p.Questions.MustDecide { // a model
		rules = append(rules, "Begin your answer with a sentence or two on what the whole change does, earlier edits included: they become the body of its commit.",
			"Put each thing that a person should know, such as an assumption, a bug that you saw or follow-up work, on a line that begins with `NOTE:`. Most work needs none.")
	}
	return append(rules,
		"If you learn something that would help with the other units, put it in your answer on a line that begins with `LEARNED:`.",
		"If you cannot "+open+", end your answer with a line that begins with `FAIL` and says why. "+p.Questions.rule())
}

// previous leaves it to the worker to say which edits are in the worktree.
func (p Parts) previous() string {
	var s string
	if p.Failure != nil {
		p.Failure = withoutAdvice(*p.Failure)
		s = fmt.Sprintf("This is attempt %d of %d. The last one failed: %s\n\n", p.Attempt, p.Attempts, p.Failure.Reason)
		if p.AfterCodemod && p.Comment == nil {
			s = "A codemod has tried this unit first, and fell short: " + p.Failure.Reason + "\n\n"
		}
		if p.Loop != nil {
			s = fmt.Sprintf("This is iteration %d of %d. After the last one, %s.\n\n", p.Attempt, p.Attempts, p.Failure.Reason)
		}
		if p.Merged {
			s += "It had passed in its own worktree, and failed in a clean one once merged with the work of others, which you now have too. " +
				"Files that git ignores are no part of your change.\n\n"
		}
		if p.Failure.Output != "" {
			s += text.Fenced("", p.Failure.Output) + "\n"
		}
		if len(p.Failure.Denied) > 0 {
			s += "These were not permitted, so find another way:\n\n" + bullets(p.Failure.Denied) + "\n"
		}
	}
	if f := p.BothFailed; f != nil {
		s += "Your edits and other work add lines at the same place. Keeping both as they are has been tried, and is not enough: " + f.Reason + "\n\n"
		if f.Output != "" {
			s += text.Fenced("", f.Output) + "\n"
		}
	}
	return s
}

// withoutAdvice cuts off the end of a reason that tells the user how to allow what was denied.
func withoutAdvice(f worker.Failure) *worker.Failure {
	if len(f.Denied) > 0 {
		f.Reason, _, _ = strings.Cut(f.Reason, "; denied "+text.Head(f.Denied[0], 120))
	}
	return &f
}
