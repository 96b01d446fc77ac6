package prd

import "golang.org/x/sys/unix"

// exchange atomically swaps two files.
func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
