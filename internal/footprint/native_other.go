//go:build !linux

package footprint

func shrinkNative() {}
