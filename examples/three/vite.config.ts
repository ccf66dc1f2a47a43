// The runner is in a folder outside this one.
export default { server: { fs: { allow: ["../.."] } } };
