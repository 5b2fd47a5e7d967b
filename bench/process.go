package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// measurement is one run of a route. Work inside the server has no process of
// its own to measure, and leaves cpu and peak zero.
type measurement struct {
	elapsed, cpu time.Duration
	peak         int64 // resident bytes
}

// output runs a command to its end. An error includes what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, complaints.String())
	}
	return strings.TrimSpace(string(text)), nil
}

// measured adds up what finished commands used since start.
func measured(start time.Time, commands ...*exec.Cmd) measurement {
	m := measurement{elapsed: time.Since(start)}
	for _, cmd := range commands {
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		m.peak += peak
		m.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return m
}
