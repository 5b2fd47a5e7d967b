package testserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// ownFolder goes with the test binary.
var ownFolder = sync.OnceValues(newProcess)

// sharedFolder is the one that scripts/test gives to all packages, or else our own.
func sharedFolder() (string, error) {
	if folder := os.Getenv("MILLRACE_TEST_SHARED"); folder != "" {
		return folder, nil
	}
	p, err := ownFolder()
	if err != nil {
		return "", err
	}
	return p.dir, nil
}

// Made returns a folder that is slow to fill, and has it filled unless some
// package's tests have done so in this run. Its users must not change it.
func Made(name string, fill func(folder string) error) (string, error) {
	shared, err := sharedFolder()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(shared, name)
	turn, err := os.Create(folder + ".lock")
	if err != nil {
		return "", err
	}
	defer turn.Close()
	if err := syscall.Flock(int(turn.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	draft, err := os.MkdirTemp(shared, name+"-")
	if err != nil {
		return "", err
	}
	if err := fill(draft); err != nil {
		return "", errors.Join(err, os.RemoveAll(draft))
	}
	return folder, os.Rename(draft, folder)
}

// copyTemplate gives a server a copy of the data that initialize makes, which is far quicker than making it.
func (p *process) copyTemplate(name string, initialize func(*process) error) error {
	template, err := Made(name, func(folder string) error {
		maker, err := newProcess()
		if err != nil {
			return err
		}
		if err = initialize(maker); err == nil {
			err = copyFolder(maker.dataDir(), folder)
		}
		return errors.Join(err, maker.remove())
	})
	if err != nil {
		return err
	}
	return copyFolder(filepath.Join(template, filepath.Base(p.dataDir())), p.dir)
}

// copyFolder keeps owners and modes, which servers insist on.
func copyFolder(folder, into string) error {
	return run(exec.Command("cp", "-Rp", folder, into))
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command.Path, err, output)
	}
	return nil
}
