name: quadhex
size: 10
swap: true
