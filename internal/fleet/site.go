package fleet

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A Site is where a run's attempts go. It holds no credentials, so it may be stored.
type Site struct {
	// ID is random: a run has the same name in every clone of its repository.
	ID     string `json:"id"`
	Run    string `json:"run"`
	Server Server `json:"server"`
	// Remote is a URL, a path or the name of a git remote.
	Remote string `json:"remote"`
}

// baseKey names the ref that stays between attempts, so that no push repeats the history.
const baseKey = "base"

func (s Site) refs() string { return git.RefPrefix + s.Run + "/" + s.ID + "/" }

func (s Site) workflowID(key string) string { return s.ID + "-" + key }

// keyOf returns the key of the attempt that one of the site's refs belongs to.
func (s Site) keyOf(ref string) string {
	key, _, _ := strings.Cut(strings.TrimPrefix(ref, s.refs()), ".")
	return key
}

// Terminate ends attempts, by key, without waiting for their edits.
func (s Site) Terminate(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	c, err := s.Server.connect(ctx, "")
	if err != nil {
		return err
	}
	defer c.Close()
	var group errgroup.Group
	group.SetLimit(16)
	for _, key := range keys {
		group.Go(func() error {
			if err := c.TerminateWorkflow(ctx, s.workflowID(key), "", "its run was cleaned"); err != nil && !isNotFound(err) {
				return fmt.Errorf("cannot end the workflow %s: %w", s.workflowID(key), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// RemoveRefs deletes all that the site has on its remote.
func (s Site) RemoveRefs(ctx context.Context, repo *git.Repo, remote Remote) error {
	reaching, cancel := context.WithTimeout(ctx, reachWithin)
	defer cancel()
	if err := remote.reach(reaching); err != nil {
		return err
	}
	return newTransport(ctx, repo, remote, true).remove(ctx, s.refs(), func(string) bool { return false })
}
