package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

// A Remote is the git repository through which code travels.
type Remote struct {
	// url may hold a login, so it goes to git and nowhere else.
	url string
	// name is the same however the URL is spelled.
	name string
	// dir is where git is run for it.
	dir string
}

var (
	// Over HTTP the user's name may be a token; over ssh it is needed, and no secret.
	httpLogin     = regexp.MustCompile(`(?i)\b(https?://)[^/\s]*@`)
	otherPassword = regexp.MustCompile(`(://[^/\s:@]*):[^/\s]*@`)

	withScheme = regexp.MustCompile(`^[a-zA-Z][\w+.-]*://(?:[^/]*@)?(\[[^\]]*\]|[^/:]*)(?::\d*)?(.*)$`)
	scpLike    = regexp.MustCompile(`^(?:[^/]*@)?(\[[^\]]*\]|[^/:]+):(.*)$`)
)

// WithoutLogin removes the credentials from the URLs in s.
func WithoutLogin(s string) string {
	return otherPassword.ReplaceAllString(httpLogin.ReplaceAllString(s, "$1"), "$1@")
}

// ParseRemote reads a URL, or a path from dir.
func ParseRemote(dir, url string) Remote {
	r := Remote{url: url, dir: dir}
	parts := withScheme.FindStringSubmatch(url)
	if parts == nil {
		parts = scpLike.FindStringSubmatch(url)
	}
	switch {
	case parts == nil:
		if !filepath.IsAbs(url) {
			r.url = filepath.Join(dir, url)
		}
		r.name = realPath(r.url)
	case parts[1] == "":
		r.name = realPath(parts[2])
	default:
		r.name = strings.ToLower(parts[1]) + "/" + strings.Trim(parts[2], "/")
	}
	r.name = strings.TrimSuffix(strings.TrimSuffix(r.name, ".git"), "/")
	return r
}

// FindRemote is ParseRemote for a repository, in which the name of one of its remotes will do.
func FindRemote(ctx context.Context, repo *git.Repo, given string) Remote {
	if url, _ := repo.Config(ctx, "", "remote."+given+".url"); url != "" { // a URL is no valid key
		given = url
	}
	return ParseRemote(repo.Root, given)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// String is the URL without its credentials.
func (r Remote) String() string { return WithoutLogin(r.url) }

// Is reports whether both are the same repository.
func (r Remote) Is(other Remote) bool { return r.name == other.name }

func (r Remote) reach(ctx context.Context) error {
	_, err := git.RemoteRefs(ctx, r.dir, r.url, git.RefPrefix)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it does not answer")
	}
	return r.failed("reach", err)
}

// failed explains an error of git's, which may quote the URL.
func (r Remote) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	cure := "check --remote, and that git can push there without asking for a password"
	if errors.Is(err, git.ErrShallow) {
		cure = "run `git fetch --unshallow`, or name a remote that has them"
	}
	return fmt.Errorf("cannot %s the remote %s: %s; %s", verb, r, WithoutLogin(err.Error()), cure)
}
