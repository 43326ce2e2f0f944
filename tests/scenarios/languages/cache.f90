! Writes a cache in the home. With an argument, it asks for the status.
program cache
  implicit none
  character(4096) :: home, message
  integer :: status
  call get_environment_variable("HOME", home)
  if (command_argument_count() == 0) then
    open (10, file=trim(home)//"/cache", action="write")
  else
    open (10, file=trim(home)//"/cache", action="write", iostat=status, iomsg=message)
    if (status /= 0) error stop trim(message)
  end if
end program
