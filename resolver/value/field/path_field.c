/* The engine walks the dentries and the mounts. It has no types, so the field tells it the way. */
#include "resolver/value/field/path_field.h"

#include "resolver/common/refusal.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/complete.h"

#include <dwarf.h>
#include <string.h>

/* Linux 6.18 has replaced the list_head of a superblock's mounts by pointers to the mounts. */
static const struct {
	const char *type;
	const char *member;
	const char *other; /* where there is no such member; "" for the struct itself */
} members[PATH_MEMBERS] = {
	[TASK_FS] = {"task_struct", "fs", NULL},
	[FS_ROOT] = {"fs_struct", "root", NULL},
	[PATH_MNT] = {"path", "mnt", NULL},
	[PATH_DENTRY] = {"path", "dentry", NULL},
	[DENTRY_SEQ] = {"dentry", "d_seq.seqcount.sequence", NULL},
	[DENTRY_HASH_PPREV] = {"dentry", "d_hash.pprev", NULL},
	[DENTRY_PARENT] = {"dentry", "d_parent", NULL},
	[DENTRY_NAME_LEN] = {"dentry", "d_name.len", NULL},
	[DENTRY_NAME] = {"dentry", "d_name.name", NULL},
	[DENTRY_INODE] = {"dentry", "d_inode", NULL},
	[DENTRY_OP] = {"dentry", "d_op", NULL},
	[DENTRY_SB] = {"dentry", "d_sb", NULL},
	[MOUNT_PARENT] = {"mount", "mnt_parent", NULL},
	[MOUNT_MOUNTPOINT] = {"mount", "mnt_mountpoint", NULL},
	[MOUNT_VFSMOUNT] = {"mount", "mnt", NULL},
	[MOUNT_ROOT] = {"mount", "mnt.mnt_root", NULL},
	[MOUNT_SB] = {"mount", "mnt.mnt_sb", NULL},
	[MOUNT_NS] = {"mount", "mnt_ns", NULL},
	[MOUNT_LISTED] = {"mount", "mnt_instance", ""},
	[MOUNT_NEXT] = {"mount", "mnt_instance.next", "mnt_next_for_sb"},
	[OP_DNAME] = {"dentry_operations", "d_dname", NULL},
	[SB_MAGIC] = {"super_block", "s_magic", NULL},
	[SB_ID] = {"super_block", "s_id", NULL},
	[SB_MOUNTS] = {"super_block", "s_mounts.next", "s_mounts"},
	[INODE_INO] = {"inode", "i_ino", NULL},
	[INODE_PRIVATE] = {"inode", "i_private", NULL},
	[NS_OPS] = {"ns_common", "ops", NULL},
	[NS_OPS_NAME] = {"proc_ns_operations", "name", NULL},
};

/* Makes `type` the member's, and adds its offset. Anonymous members are searched too. */
static bool enter_member(struct type *type, const char *name, uint64_t *offset, unsigned depth)
{
	g_autoptr(GArray) all =
		type->kind == TYPE_STRUCT && depth < TYPE_MAX_DEPTH ? type_members(type) : NULL;

	for (unsigned i = 0; all && i < all->len; i++) {
		const struct member *member = &g_array_index(all, struct member, i);

		if (member->name && strcmp(member->name, name) != 0)
			continue;

		struct type inner = type_complete(member->type);
		if (member->name || enter_member(&inner, name, offset, depth + 1)) {
			*type = inner;
			*offset += member->bit_offset / 8;
			return true;
		}
	}
	return false;
}

/* `way` has names with dots between, and may be NULL. */
static bool find_offset(struct type type, const char *way, uint16_t *offset)
{
	g_auto(GStrv) names = way ? g_strsplit(way, ".", 0) : NULL;
	uint64_t sum = 0;

	for (unsigned i = 0; names && names[i]; i++)
		if (!enter_member(&type, names[i], &sum, 0))
			return false;
	*offset = sum;
	return names && sum <= INT16_MAX;
}

/* BTF has all of the kernel's types at hand, which a module's DWARF has not. */
static bool find_struct(const struct pc_context *context, const char *name, struct type *type)
{
	return (context->btf && btf_type_find(context, DW_TAG_structure_type, name, type)) ||
	       type_find(context, DW_TAG_structure_type, name, type);
}

static bool refuse_lack(const char *type, const char *member, GError **error)
{
	return refuse(error, ENODATA,
		      ":path needs %s of struct %s, which neither BTF nor DWARF describes here; "
		      "record a dentry's d_name.name:string",
		      member, type);
}

static bool find_layout(const struct pc_context *context, struct path_layout *layout,
			GError **error)
{
	struct type type = {0};

	for (unsigned i = 0; i < PATH_MEMBERS; i++) {
		bool is_same = i && strcmp(members[i].type, members[i - 1].type) == 0;

		if ((!is_same && !find_struct(context, members[i].type, &type)) ||
		    (!find_offset(type, members[i].member, &layout->offsets[i]) &&
		     !find_offset(type, members[i].other, &layout->offsets[i])))
			return refuse_lack(members[i].type, members[i].member, error);
	}
	return path_layout_is_sound(layout) ||
	       refuse(error, EOPNOTSUPP,
		      "this kernel's struct dentry or struct mount is too large for :path; record "
		      "a dentry's d_name.name:string");
}

static bool is_struct(const struct type *type, const char *name)
{
	return type->kind == TYPE_STRUCT && g_strcmp0(type->name, name) == 0;
}

bool add_path_field(struct field_builder *builder, const char *name, struct value value,
		    GError **error)
{
	if (!builder->context->in_kernel)
		return refuse(error, EINVAL,
			      ":path is for the kernel's files and dentries; a program's file name "
			      "is a :string");
	if (value.is_raw)
		return refuse(error, EINVAL,
			      ":path needs to know the type; give it one, as in "
			      "((struct file *)arg1):path");
	if (value.type.kind == TYPE_POINTER)
		value = value_element(&value, 0);

	struct path_layout layout = {.is_of_dentry = is_struct(&value.type, "dentry")};
	bool is_file = is_struct(&value.type, "file");
	uint16_t offset = 0;

	if (!is_file && !layout.is_of_dentry && !is_struct(&value.type, "path"))
		return refuse(error, EINVAL,
			      ":path fits only a struct file, path or dentry, or a pointer to one; "
			      "name a member that is one, or use :string for a file name");
	if (is_file && !find_offset(value.type, "f_path", &offset))
		return refuse_lack("file", "f_path", error);
	if (!find_layout(value.type.context, &layout, error))
		return false;

	struct field *field = field_new(name, FIELD_STRING);
	bool in_user_memory;

	field->style = STYLE_PATH;
	field->path = g_memdup2(&layout, sizeof(layout));
	field_build(builder, field, &value,
		    (struct field_source){
			    .address = term_add(value_address(&value, &in_user_memory), offset)});
	return true;
}
