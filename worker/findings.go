package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/worktree"
)

// A FindingsRequest asks what a command, which has no placeholders, finds on a commit.
type FindingsRequest struct {
	Commit  string        `json:"commit"`
	Command string        `json:"command"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// A FindingsError says that a command's findings on a commit cannot be told.
type FindingsError struct {
	Failure
	Commit string
	// Setup says that it is the set-up command that failed.
	Setup bool
}

// RatchetRemedy is what to do about a ratchet that cannot be read on its base.
const RatchetRemedy = "Its findings there are what work is compared with, so it must run to its end and print them as `path:line: text`, " +
	"JUnit XML, SARIF or a known tool's own output. Our worktree holds the commit, its dependencies and what --copy and --setup add."

func (e *FindingsError) Error() string {
	message := fmt.Sprintf("%s on %.10s, without any unit's work", e.Reason, e.Commit)
	message += finding.Quote(e.Output)
	if e.Setup {
		return message + "\nIf it fails in a fresh clone too, fix it, or name the right command with --setup."
	}
	return message + "\n" + RatchetRemedy
}

// Findings returns all that a command finds on a commit. The command runs, in a worktree that no agent
// has used, only if this process has not yet run it on that tree. See also FindingsError.
func (l *Local) Findings(ctx context.Context, r FindingsRequest) ([]Finding, error) {
	if !l.open.Load() {
		return nil, errNotOpen
	}
	commit, err := l.repo.Resolve(ctx, r.Commit)
	if err != nil {
		return nil, err
	}
	slot, err := l.pool.Acquire(ctx, worktree.Merge)
	if err != nil {
		return nil, err
	}
	defer slot.Release()
	c := &comparer{local: l, slot: slot, timeout: r.Timeout, first: true}
	err = l.withMergeLog(func(log *logfile.Log) error {
		c.log = log
		_, err := c.readBase(ctx, commit, []Gate{{Command: r.Command, Ratchet: true}})
		return err
	})
	if err != nil {
		return nil, err
	}
	return publicFindings(c.found[r.Command].Findings), nil
}

// KnownFindings is Findings if the answer is at hand, even from an earlier process. It runs nothing.
func (l *Local) KnownFindings(ctx context.Context, r FindingsRequest) (findings []Finding, known bool) {
	if !l.open.Load() {
		return nil, false
	}
	commit, err := l.repo.ReadCommit(ctx, r.Commit)
	if err != nil {
		return nil, false
	}
	found := l.findings.get(r.Command, commit.Tree)
	if found == nil {
		return nil, false
	}
	return publicFindings(found.Findings), true
}

func publicFindings(findings []finding.Finding) (public []Finding) {
	for _, f := range findings {
		public = append(public, Finding{Kind: f.Kind, Text: f.Text, File: f.File, Line: f.Line, Rule: f.Rule, Message: f.Message, Test: f.Test})
	}
	return public
}

// thisProcess marks the findings that this process has read. An earlier one's tools may have been others.
var thisProcess = rand.Text()

// treeFindings are one command's findings on one tree. They are not changed once they are stored.
type treeFindings struct {
	Tree     string            `json:"tree"`
	Process  string            `json:"process"`
	Findings []finding.Finding `json:"findings"`
	// Tests is how many tests ran, if the command said.
	Tests *int `json:"tests,omitempty"`
	// Twice says that they are those of two runs together.
	Twice bool `json:"twice,omitempty"`
}

func findingsOf(v gate.Verdict) *treeFindings {
	return &treeFindings{Tree: v.Tree, Process: thisProcess, Findings: v.Report.Findings, Tests: v.Tests}
}

func (f *treeFindings) current() bool { return f != nil && f.Process == thisProcess }

// keptTrees is how many trees' findings are kept for each command and merge job. A base is nearly always a recent tip.
const keptTrees = 8

// A findingsStore keeps the findings of the latest trees, and a copy in dir if that is set. It is safe for concurrent use.
type findingsStore struct {
	dir  string
	keep int

	mu sync.Mutex
	// trees holds each command's, the newest last.
	trees map[string][]*treeFindings
	// reading holds a channel for each command and tree that is being read, which is closed at the end.
	reading map[[2]string]chan struct{}
}

func newFindingsStore(dir string, mergeJobs int) *findingsStore {
	return &findingsStore{dir: dir, keep: keptTrees * max(1, mergeJobs), trees: map[string][]*treeFindings{}, reading: map[[2]string]chan struct{}{}}
}

// get returns what is known of a tree, or nil.
func (s *findingsStore) get(command, tree string) *treeFindings {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.trees[command], func(f *treeFindings) bool { return f.Tree == tree }); i >= 0 {
		return s.trees[command][i]
	}
	if s.dir == "" {
		return nil
	}
	var found treeFindings
	if content, err := os.ReadFile(filepath.Join(s.dir, text.Hash(command), tree)); err != nil || exact.Unmarshal(content, &found) != nil || found.Tree != tree {
		return nil
	}
	return &found
}

func (s *findingsStore) put(command string, found *treeFindings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := append(slices.DeleteFunc(s.trees[command], func(f *treeFindings) bool { return f.Tree == found.Tree }), found)
	kept = slices.Delete(kept, 0, max(0, len(kept)-s.keep))
	if s.trees[command] = kept; s.dir == "" {
		return
	}
	// A copy that is missing or cut short only costs a run of the command.
	dir := filepath.Join(s.dir, text.Hash(command))
	if content, err := exact.Marshal(found); err == nil && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(dir, found.Tree), content, 0o600)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if len(entries) > s.keep && !slices.ContainsFunc(kept, func(f *treeFindings) bool { return f.Tree == entry.Name() }) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// once returns this process's findings of a tree. Of the callers that find none, one at a time calls read.
func (s *findingsStore) once(ctx context.Context, command, tree string, read func() (*treeFindings, error)) (*treeFindings, error) {
	key := [2]string{command, tree}
	s.mu.Lock()
	for s.reading[key] != nil {
		done := s.reading[key]
		s.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		s.mu.Lock()
	}
	s.reading[key] = make(chan struct{})
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		close(s.reading[key])
		delete(s.reading, key)
	}()
	if found := s.get(command, tree); found.current() {
		return found, nil
	}
	found, err := read()
	if err == nil {
		s.put(command, found)
	}
	return found, err
}
