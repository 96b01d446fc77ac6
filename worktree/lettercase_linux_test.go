package worktree_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
)

// caseInsensitiveDir returns a folder that keeps the case of names and ignores it in look-ups, as macOS does.
// Another process serves it: one that starts a command in its own file system can deadlock.
func caseInsensitiveDir(t *testing.T) string {
	below, dir := t.TempDir(), t.TempDir()
	server := exec.Command(os.Args[0])
	server.Env = append(os.Environ(), "TEST_FOLD_FROM="+below, "TEST_FOLD_AT="+dir)
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), server.Wait() })
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Skip("cannot mount a FUSE file system: ", line)
	}
	return dir
}

func TestMain(m *testing.M) {
	below := os.Getenv("TEST_FOLD_FROM")
	if below == "" {
		os.Exit(m.Run())
	}
	files := pathfs.NewPathNodeFs(folding{pathfs.NewLoopbackFileSystem(below), below}, nil)
	server, err := fuse.NewServer(nodefs.NewFileSystemConnector(files.Root(), &nodefs.Options{}).RawFS(), os.Getenv("TEST_FOLD_AT"), &fuse.MountOptions{DirectMount: true})
	if err == nil {
		go server.Serve()
		err = server.WaitMount()
	}
	if fmt.Println(err); err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = server.Unmount()
	}
}

type folding struct {
	pathfs.FileSystem
	root string
}

// stored is how name is spelled on the disk.
func (f folding) stored(name string) (found string) {
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := os.ReadDir(filepath.Join(f.root, found))
		for _, e := range entries {
			if strings.EqualFold(e.Name(), part) {
				part = e.Name()
			}
		}
		found = filepath.Join(found, part)
	}
	return found
}

func (f folding) GetAttr(name string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return f.FileSystem.GetAttr(f.stored(name), c)
}

func (f folding) Access(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Access(f.stored(name), mode, c)
}

func (f folding) Chmod(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Chmod(f.stored(name), mode, c)
}

func (f folding) Utimens(name string, read, written *time.Time, c *fuse.Context) fuse.Status {
	return f.FileSystem.Utimens(f.stored(name), read, written, c)
}

func (f folding) Truncate(name string, size uint64, c *fuse.Context) fuse.Status {
	return f.FileSystem.Truncate(f.stored(name), size, c)
}

func (f folding) Open(name string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Open(f.stored(name), flags, c)
}

func (f folding) Create(name string, flags, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Create(f.stored(name), flags, mode, c)
}

func (f folding) OpenDir(name string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return f.FileSystem.OpenDir(f.stored(name), c)
}

func (f folding) Mkdir(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Mkdir(f.stored(name), mode, c)
}

func (f folding) Rmdir(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Rmdir(f.stored(name), c)
}

func (f folding) Unlink(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Unlink(f.stored(name), c)
}

func (f folding) Rename(from, to string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Rename(f.stored(from), filepath.Join(f.stored(filepath.Dir(to)), filepath.Base(to)), c)
}
